fn main() -> std::process::ExitCode {
    qa::main()
}
