fn main() -> std::process::ExitCode {
    git_seance::pamyo_main()
}
