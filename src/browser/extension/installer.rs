//! Writes the unpacked extension.

use std::{fs, path::Path};

use anyhow::{Result, ensure};

use super::{ExtensionInstallation, PROTOCOL_VERSION, pairing::write_private_file};

macro_rules! embedded {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../../extension/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &embedded!(
    "background.js" "fence.js" "link.js" "relay.js" "rules.js" "tab.js" "tabs.js"
    "popup.css" "popup.html" "popup.js" "manifest.json"
);
const SETTINGS_FILE: &str = "settings.js";
const SETTINGS_HEADER: &str = "// Written by `qa extension`. Keep this folder to yourself.\n";

/// Writes the extension to `directory`, which must be new, empty or an earlier installation.
pub fn write_extension(directory: &Path, installation: &ExtensionInstallation) -> Result<()> {
    let is_installed = fs::read_to_string(directory.join(SETTINGS_FILE))
        .is_ok_and(|contents| contents.starts_with(SETTINGS_HEADER));
    ensure!(
        is_installed || !fs::read_dir(directory).is_ok_and(|mut entries| entries.next().is_some()),
        "{} holds other files. Name a new or empty folder",
        directory.display()
    );
    let ExtensionInstallation { port, secret, .. } = installation;
    let settings = format!(
        "{SETTINGS_HEADER}export const PROTOCOL = {PROTOCOL_VERSION};\nexport const PORT = {port};\n\
         export const SECRET = {};\n",
        serde_json::Value::from(&**secret)
    );
    write_private_file(directory, SETTINGS_FILE, settings.as_bytes())?;
    FILES.iter().try_for_each(|(name, text)| write_private_file(directory, name, text.as_bytes()))
}
