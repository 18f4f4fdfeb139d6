//! The files that a bundle copies: the user's C files, and the headers that the system does not supply.

use super::SOURCES;
use crate::driver::dependencies::prerequisites;
use crate::driver::toolchain::{COptions, operand, run};
use crate::driver::{Disk, Project, Result};
use crate::load::Files;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct LocalFiles {
    pub files: BTreeSet<PathBuf>,
    /// Holds them all, and the modules. The bundle copies the layout below it, so relative includes keep working.
    base: PathBuf,
}

impl LocalFiles {
    pub fn of(project: &Project) -> Result<Self> {
        let c_files = &project.request.c.files;
        let mut files: BTreeSet<_> = c_files.iter().map(|file| real_place(file)).collect();
        let uses_c = !project.search.folders.is_empty();
        if uses_c {
            let includes = project.toolchain()?.place_source(&project.include_lines())?;
            for source in c_files.iter().filter(|file| COptions::is_source(file)).chain([&includes]) {
                files.extend(files_read_by(source, project)?);
            }
        }
        let folders: Vec<_> = project.search.folders.iter().map(|folder| Disk.canonical(folder)).collect();
        let mut base = folders.first().cloned().unwrap_or_else(|| Disk.canonical(Path::new("")));
        for path in files.iter().chain(&folders) {
            while !path.starts_with(&base) && base.pop() {}
        }
        Ok(Self { files, base })
    }

    /// Where a file or folder is in the bundle.
    pub fn place(&self, path: &Path) -> PathBuf {
        Path::new(SOURCES).join(path.strip_prefix(&self.base).unwrap_or(Path::new("")))
    }
}

/// A C file and its headers, apart from the system's, the packages' and lamc's own.
fn files_read_by(source: &Path, project: &Project) -> Result<Vec<PathBuf>> {
    let toolchain = project.toolchain()?;
    let mut command = toolchain.command();
    command.args(project.preprocessor_flags()?).args(&toolchain.user_flags).args(["-MM", "-MT", "unit"]);
    let rule = run(command.arg(operand(source)))?.require("list the headers that the C files include")?;
    let is_of_package = |file: &Path| project.search.packages.values().any(|package| package.has_header(file));
    let is_local = |file: &&PathBuf| !toolchain.cache.holds(file) && !is_of_package(file);
    Ok(prerequisites(&rule).iter().filter(is_local).map(|file| real_place(file)).collect())
}

/// The canonical path, except that a file that is a link keeps its own name, by which it is included.
pub fn real_place(file: &Path) -> PathBuf {
    Disk.canonical(file.parent().unwrap_or(file)).join(file.file_name().unwrap_or_default())
}
