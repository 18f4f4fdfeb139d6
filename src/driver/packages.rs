//! Asks pkg-config for the flags of a `package`. The answer is kept in the cache until a `.pc` file changes.

use super::Result;
use super::inputs::{Inputs, digest};
use super::toolchain::{Toolchain, on_search_path, run, split_words};
use crate::check::tree::Text;
use crate::diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[derive(Serialize, Deserialize)]
pub struct Package {
    pub compile_flags: Vec<OsString>,
    pub link_flags: Vec<OsString>,
}

impl Package {
    /// Whether a file is in one of the folders that the package adds.
    pub fn has_header(&self, file: &Path) -> bool {
        let mut folders = self.compile_flags.iter().filter_map(|flag| flag.as_bytes().strip_prefix(b"-I"));
        folders.any(|folder| file.starts_with(OsStr::from_bytes(folder)))
    }

    pub fn find(
        name: &Text,
        is_static: bool,
        toolchain: &Toolchain,
        inputs: &mut Inputs,
    ) -> Result<std::result::Result<Self, Diagnostic>> {
        let mut settings: Vec<_> =
            env::vars_os().filter(|(key, _)| key.as_bytes().starts_with(b"PKG_CONFIG")).collect();
        settings.sort();
        let key = digest(("package", toolchain.identity, &name.value, is_static, settings, env::current_dir().ok()));
        let path = toolchain.cache.path(key, "json");
        if let Some((package, read)) = toolchain.cache.find_value(&path) {
            inputs.extend(&read);
            return Ok(Ok(package));
        }
        let tool = PkgConfig(env::var_os("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into()));
        let mut read = Inputs::default();
        if on_search_path(&tool.0).iter().filter(|program| read.add(program)).count() == 0 {
            let error = Diagnostic::error(
                name.span,
                format!("a `package` needs `{}`, which is not installed", tool.0.display()),
            );
            return Ok(Err(error.help(r#"install it, or write `link "name"` and `include "folder"` instead"#)));
        }
        tool.add_inputs(&name.value, &mut read)?;
        let found = tool.package(name, is_static)?;
        if let Ok(package) = &found {
            toolchain.cache.store_value(&path, package, &read)?;
        }
        inputs.extend(&read);
        Ok(found)
    }
}

/// The program's name or path.
struct PkgConfig(OsString);

impl PkgConfig {
    fn package(&self, name: &Text, is_static: bool) -> Result<std::result::Result<Package, Diagnostic>> {
        let ask =
            |option| run(Command::new(&self.0).arg(option).args(is_static.then_some("--static")).arg(&name.value));
        let (compiling, linking) = (ask("--cflags")?, ask("--libs")?);
        if let Some(failure) = [&compiling, &linking].into_iter().find(|outcome| !outcome.succeeded) {
            let error = Diagnostic::error(name.span, format!("cannot find the package `{}`", name.value))
                .label(failure.messages().lines().next().unwrap_or_default())
                .help("install its development package, or add the folder of its `.pc` file to PKG_CONFIG_PATH");
            return Ok(Err(error));
        }
        let words = |output: &[u8]| split_words("pkg-config's answer", OsStr::from_bytes(output));
        Ok(Ok(Package { compile_flags: words(&compiling.output)?, link_flags: words(&linking.output)? }))
    }

    /// A package may require any other, so every `.pc` file counts.
    fn add_inputs(&self, package: &str, inputs: &mut Inputs) -> Result<()> {
        let built_in = run(Command::new(&self.0).args(["--variable", "pc_path", "pkg-config"]))?.output;
        let mut search_paths = vec![OsStr::from_bytes(built_in.trim_ascii()).to_owned()];
        for variable in ["PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_SYSROOT_DIR"] {
            inputs.add_variable(variable);
        }
        search_paths.extend(["PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"].into_iter().filter_map(env::var_os));
        for folder in search_paths.iter().flat_map(env::split_paths) {
            inputs.add(&folder.join(format!("{package}.pc")));
            let files = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
            files.filter(|file| file.extension() == Some("pc".as_ref())).for_each(|file| _ = inputs.add(&file));
        }
        Ok(())
    }
}
