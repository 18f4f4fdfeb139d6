//! The `lamc` command.

mod cli;

/// It asks for huge pages: with the system's allocator, page faults take a quarter of the time of a check.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    lamc::on_large_stack(cli::main)
}
