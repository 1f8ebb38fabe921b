fn main() -> std::process::ExitCode {
    git_seance::seance_main()
}
