fn main() -> std::process::ExitCode {
    git_seance::time_of_death_main()
}
