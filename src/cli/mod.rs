//! The commands, each a few lines over the library.

mod arguments;
mod fmt;
mod inherited;
mod layout;
mod memory;

use arguments::{Arguments, Code, Command, Program, is_c_input, is_shared_library};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser};
use lamc::Entry;
use lamc::driver::{self, Console, Error, Project, Request, Result, output};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitCode;

pub fn main() -> ExitCode {
    memory::watch();
    let arguments = Arguments::try_parse().unwrap_or_else(|error| match error.get(ContextKind::InvalidSubcommand) {
        Some(ContextValue::String(file)) if file.ends_with(".lam") => {
            wrong_usage(format!("a command comes first: `lamc build {file}` or `lamc run {file}`"))
        }
        _ => error.exit(),
    });
    let console = Console::new(arguments.timings);
    let result = perform(arguments.command, &console);
    console.finish();
    result.inspect_err(|error| console.error(error)).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn perform(command: Command, console: &Console) -> Result<()> {
    match command {
        Command::Build { program, output, lib, code } => {
            let request = request(program, code, if lib { Entry::Library } else { Entry::Main });
            driver::build(&request, &destination(&request, output), console)
        }
        Command::Run { program, code, arguments } => execute(&request(program, code, Entry::Main), arguments, console),
        Command::Check { program } => {
            Project::check_only(&request(program, Code::default(), Entry::Main), console)?.check_libraries()
        }
        Command::Test { program, code } => {
            let mut program = program.root_first();
            let filters: Vec<_> = program.more.extract_if(.., |operand| !is_c_input(operand)).map(Into::into).collect();
            if filters.len() > 1 {
                wrong_usage("there can be only one filter; put quotes around one that holds spaces".to_owned());
            }
            execute(&request(program, code, Entry::Tests), filters, console)
        }
        Command::EmitC { program, output, bundle, lib, code } => {
            let request = request(program, code, if lib { Entry::Library } else { Entry::Main });
            match bundle {
                Some(folder) => driver::emit_bundle(&request, &folder, console),
                None => driver::emit_c(&request, output.as_deref(), console),
            }
        }
        Command::Fmt { check, paths } => fmt::run(&paths, check, console),
        Command::Layout { program } => {
            let request = request(program, Code::default(), Entry::Main);
            output::print(&layout::describe(&Project::check_only(&request, console)?.analysis.program.types))
        }
        Command::Lsp { .. } => lamc::internal::serve_lsp().map_err(|error| Error::Message(error.to_string())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "lamc", &mut script);
            output::print(&String::from_utf8_lossy(&script))
        }
    }
}

/// Ends with status 2.
fn wrong_usage(message: String) -> ! {
    Arguments::command().error(ErrorKind::InvalidValue, message).exit()
}

fn request(program: Program, code: Code, entry: Entry) -> Request {
    let program = program.root_first();
    if let Some(stray) = program.more.iter().find(|file| !is_c_input(file)) {
        let advice = match stray.extension() {
            Some(extension) if extension == "lam" => "give only the root file, and the files that it imports are found",
            _ => "the arguments for a program that is run go after `--`",
        };
        wrong_usage(format!("`{}` is not a .c, .o, .a or .so file; {advice}", stray.display()));
    }
    program.request(code, entry)
}

fn destination(request: &Request, output: Option<PathBuf>) -> PathBuf {
    let is_library = request.options.entry == Entry::Library;
    match output {
        None if is_library => request.library_file("a"),
        None => request.name().into(),
        Some(path) if is_library && path.extension().is_none_or(|kind| kind != "a") && !is_shared_library(&path) => {
            wrong_usage(format!("a library's name ends in `.a` or `.so`, and `{}` does not", path.display()))
        }
        Some(path) => path,
    }
}

/// Becomes the program, which so has lamc's input, output, signals and status. Returns only to give an error.
fn execute(request: &Request, arguments: Vec<OsString>, console: &Console) -> Result<()> {
    let executable = driver::cached_executable(request, console)?;
    console.finish();
    let mut command = std::process::Command::new(&executable);
    let error = inherited::pass_on(&mut command).arg0(request.name()).args(arguments).exec();
    Err(Error::cannot("run the program built from", &request.root)(error))
}
