use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use tempfile::TempDir;

use super::{find_browser, get_repository_path, panic_missing_tool};

/// The exit status and output of a process.
#[derive(Debug)]
pub struct ProcessOutput {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl ProcessOutput {
    /// Fails the test, showing all that was printed, unless the exit status is `code`.
    #[track_caller]
    pub fn assert_exit_code(self, code: i32) -> Self {
        assert_eq!(self.code, code, "wrong exit status\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Returns the title of the first failed step in the output of Playwright's `--reporter=json`.
    /// The list reporter omits it if a poll is in flight at its timeout.
    pub fn get_failed_step(&self) -> String {
        let report: serde_json::Value = serde_json::from_str(&self.stdout).unwrap();
        let steps = &report["suites"][0]["specs"][0]["tests"][0]["results"][0]["steps"];
        let failed = steps.as_array().unwrap().iter().find(|step| !step["error"].is_null());
        failed.and_then(|step| step["title"].as_str()).unwrap_or_default().to_owned()
    }
}

/// A temporary directory to run `qa` in, with its own `QA_HOME`. Paths are relative to it.
///
/// It is under `target/`, so Node finds the repository's `node_modules` from there.
pub struct Workspace {
    directory: TempDir,
}

impl Workspace {
    pub fn new() -> Self {
        fs::create_dir_all(env!("CARGO_TARGET_TMPDIR")).unwrap();
        Workspace {
            directory: TempDir::with_prefix_in("qa-", env!("CARGO_TARGET_TMPDIR")).unwrap(),
        }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Writes `body` to the executable shell script `name`.
    pub fn write_script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.path(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn read_json(&self, name: impl AsRef<Path>) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn run_qa(&self, args: &[&str]) -> ProcessOutput {
        self.run_qa_with_env(args, &[])
    }

    pub fn run_qa_with_env(&self, args: &[&str], env: &[(&str, &str)]) -> ProcessOutput {
        run_command(self.build_qa_command(args).envs(env.iter().copied()))
    }

    /// Builds a `qa` command without spawning it, for tests that send it signals or input.
    pub fn build_qa_command(&self, args: &[&str]) -> Command {
        let mut command = self.build_command(env!("CARGO_BIN_EXE_qa"), ".");
        command.args(args);
        command
    }

    /// Runs the real `playwright test` in `dir`, with `QA_BROWSER` set.
    pub fn run_playwright(&self, dir: &str, args: &[&str], env: &[(&str, &str)]) -> ProcessOutput {
        let mut command = self.build_node_command("@playwright/test/cli.js", dir);
        run_command(command.arg("test").args(args).envs(env.iter().copied()))
    }

    /// Runs `tsc --strict` on all the TypeScript in `dir`.
    pub fn run_tsc(&self, dir: &str) -> ProcessOutput {
        let files = walkdir::WalkDir::new(self.path(dir))
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "node_modules")
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "ts"));
        let flags = "--strict --noEmit --noUnusedLocals --skipLibCheck --ignoreConfig \
                     --target es2022 --module preserve --types node";
        run_command(
            self.build_node_command("@typescript/native/bin/tsc", dir)
                .args(flags.split_whitespace())
                .args(files),
        )
    }

    /// Lints `dir` with typescript-eslint and eslint-plugin-playwright. A warning fails.
    pub fn run_eslint(&self, dir: &str) -> ProcessOutput {
        let mut command = self.build_node_command("eslint/bin/eslint.js", dir);
        let config = get_repository_path("tests/it/support/specs.eslint.config.mjs");
        run_command(command.args(["--max-warnings", "0", "--config"]).arg(config).arg("."))
    }

    /// Runs the Node.js script at `path`, with `QA_BIN` naming the binary under test.
    pub fn run_node_script(&self, path: PathBuf, args: &[&str]) -> ProcessOutput {
        let node = which::which("node").unwrap_or_else(|_| panic_missing_tool("Node.js"));
        run_command(
            self.build_command(node, ".")
                .arg(path)
                .args(args)
                .env("QA_BIN", env!("CARGO_BIN_EXE_qa")),
        )
    }

    fn build_node_command(&self, script: &str, dir: &str) -> Command {
        let node = which::which("node").unwrap_or_else(|_| panic_missing_tool("Node.js"));
        let script = (self.directory.path().ancestors())
            .map(|directory| directory.join("node_modules").join(script))
            .find(|path| path.exists())
            .unwrap_or_else(|| panic_missing_tool(&format!("node_modules/{script}")));
        let mut command = self.build_command(node, dir);
        command.arg(script);
        command
    }

    fn build_command(&self, program: impl AsRef<Path>, dir: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.path(dir)).stdin(Stdio::null());
        command.env("QA_HOME", self.path(".qa-home")).env("QA_BROWSER", find_browser());
        command.env_remove("QA_MODEL").env_remove("QA_MODEL_URL");
        command
    }
}

fn run_command(command: &mut Command) -> ProcessOutput {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    ProcessOutput {
        code: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}
