//! A shell command whose processes do not outlive qa.
//!
//! qa runs no code after `kill -9`, so a watchdog process terminates them. It waits on a pipe
//! that the system closes when qa exits, or when the `Process` is dropped.

use std::{
    collections::VecDeque,
    io::{
        PipeWriter, Read, Write, {self},
    },
    path::Path,
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    process::{Child, Command},
    sync::watch,
    time::timeout,
};

use crate::scenario::Secret;

const MAX_OUTPUT_BYTES: usize = 64 * 1024;
/// How long the processes have to exit after the stop signal.
const SHUTDOWN_GRACE_PERIOD: Duration = Duration::from_secs(2);

pub(super) struct AppProcess {
    child: Child,
    watchdog: Child,
    control_pipe: PipeWriter,
    output: Arc<Mutex<VecDeque<u8>>>,
    /// Closes when no process has the output pipe open any more.
    writers: watch::Receiver<()>,
}

impl AppProcess {
    pub fn spawn(
        command_line: &str,
        working_directory: &Path,
        secrets: &[Secret],
    ) -> io::Result<Self> {
        let (mut reader, writer) = io::pipe()?;
        let (watchdog_input, control_pipe) = io::pipe()?;
        let mut command = build_shell_command(command_line, &std::env::current_exe()?)?;
        command
            .current_dir(working_directory)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        // A command refers to its secrets by name; defaults written in the scenario count too.
        command.envs(
            secrets
                .iter()
                .filter(|secret| command_line.contains(&secret.variable))
                .map(|secret| (&secret.variable, &secret.value)),
        );
        let (child, watchdog) = spawn_with_watchdog(command, watchdog_input.into())?;

        let output = Arc::new(Mutex::new(VecDeque::new()));
        let (open_sender, writers) = watch::channel(());
        let buffer = output.clone();
        std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                let mut buffer = buffer.lock();
                buffer.extend(&chunk[..length]);
                let excess = buffer.len().saturating_sub(MAX_OUTPUT_BYTES);
                buffer.drain(..excess);
            }
            drop(open_sender);
        });
        let id = child.id().unwrap_or_default();
        let mut process = AppProcess { child, watchdog, control_pipe, output, writers };
        process.send_to_watchdog(&id.to_string());
        Ok(process)
    }

    /// Waits for the command to exit, and returns its status.
    pub async fn wait_for_exit(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.wait().await;
        self.send_to_watchdog("");
        status
    }

    /// Waits until the command's background processes have closed the output pipe too.
    pub async fn wait_for_output_close(&mut self) {
        self.writers.changed().await.ok();
    }

    /// Terminates every process, and returns the tail of their output.
    pub async fn terminate(mut self) -> String {
        self.send_to_watchdog("stop");
        if cfg!(unix) {
            timeout(SHUTDOWN_GRACE_PERIOD, self.wait_for_all_processes()).await.ok();
            self.send_to_watchdog("kill");
        }
        let AppProcess { mut child, mut watchdog, control_pipe: orders, output, mut writers } =
            self;
        drop(orders);
        let all_exited = async { tokio::join!(watchdog.wait(), child.wait(), writers.changed()) };
        timeout(SHUTDOWN_GRACE_PERIOD, all_exited).await.ok();
        String::from_utf8_lossy(output.lock().make_contiguous()).into_owned()
    }

    /// Detaches from the finished command, so its child processes, such as a database, keep
    /// running.
    pub async fn detach(mut self) {
        self.watchdog.kill().await.ok();
    }

    async fn wait_for_all_processes(&mut self) {
        self.child.wait().await.ok();
        self.wait_for_output_close().await;
    }

    fn send_to_watchdog(&mut self, line: &str) {
        self.control_pipe.write_all(format!("{line}\n").as_bytes()).ok();
    }
}

fn build_watchdog_command(program: &str, input: Stdio) -> Command {
    let mut command = Command::new(program);
    command.stdin(input).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Returns `PATH` with the directory of `executable` added: first if `prepend`, otherwise last.
fn build_search_path(executable: &Path, prepend: bool) -> io::Result<std::ffi::OsString> {
    let mut directories: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    directories.insert(if prepend { 0 } else { directories.len() }, executable.with_file_name(""));
    std::env::join_paths(directories).map_err(io::Error::other)
}

#[cfg(unix)]
fn build_shell_command(command_line: &str, executable: &Path) -> io::Result<Command> {
    // A shell function, since prepending a directory to `PATH` would shadow other programs too.
    let script = format!(
        "qa() {{ {} \"$@\"; }}; {command_line}",
        shell_words::quote(&executable.to_string_lossy())
    );
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(script).env("PATH", build_search_path(executable, false)?);
    Ok(command)
}

#[cfg(unix)]
fn spawn_with_watchdog(mut command: Command, input: Stdio) -> io::Result<(Child, Child)> {
    let script = include_str!("watchdog.sh");
    let watchdog =
        build_watchdog_command("/bin/sh", input).args(["-c", script]).process_group(0).spawn()?;
    let group = watchdog.id().expect("nothing has waited for it") as i32;
    Ok((command.process_group(group).spawn()?, watchdog))
}

#[cfg(windows)]
fn build_shell_command(line: &str, qa: &Path) -> io::Result<Command> {
    let mut command = Command::new("cmd");
    command.raw_arg(format!("/D /S /C \"{line}\"")).env("PATH", build_search_path(qa, true)?);
    Ok(command)
}

#[cfg(windows)]
fn spawn_with_watchdog(mut command: Command, input: Stdio) -> io::Result<(Child, Child)> {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    let child = command.spawn()?;
    let id = child.id().expect("nothing has waited for it");
    // `findstr` returns at the end of its input. Without a console, Ctrl-C does not reach it.
    let script = format!("/D /S /C \"findstr x & taskkill /T /F /PID {id}\"");
    let watchdog = build_watchdog_command("cmd", input)
        .raw_arg(script)
        .creation_flags(CREATE_NO_WINDOW)
        .spawn()?;
    Ok((child, build_watchdog_command))
}
