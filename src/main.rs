//! The `lamc` command.

mod cli;

fn main() -> std::process::ExitCode {
    lamc::on_large_stack(cli::main)
}
