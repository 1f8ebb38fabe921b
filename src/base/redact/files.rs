//! Files that hold secrets by convention. They are known by name, and never opened.

use bstr::ByteSlice;

const FOLDERS: &[&str] = &[".aws", ".azure", ".docker", ".gnupg", ".kube", ".ssh"];
/// What those folders keep secret; projects also use the same folder names for ordinary files.
const IN_FOLDERS: &[&str] = &["config", "config.json", "accesstokens.json", "secring.gpg"];

#[rustfmt::skip]
const NAMES: &[&str] = &[
    ".dev.vars", ".dockercfg", ".envrc", ".flaskenv", ".git-credentials", ".htpasswd", ".my.cnf",
    ".netrc", ".npmrc", ".pgpass", ".pypirc", ".s3cfg", ".vault-token", "_netrc", "auth.json",
    "htpasswd", "key.properties", "keystore.properties", "kubeconfig", "token.json",
];

#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "env", "jks", "kdbx", "key", "keystore", "keytab", "ovpn", "p12", "p8", "pem", "pfx", "ppk",
    "secret", "secrets", "tfstate", "tfvars",
];

/// Secret as data (`credentials.json`), but not as source code or prose (`credentials.py`).
#[rustfmt::skip]
const DATA_STEMS: &[&str] = &[
    "client_secret", "credentials", "secret", "secrets", "service-account", "service_account",
    "serviceaccountkey",
];
#[rustfmt::skip]
const DATA_EXTENSIONS: &[&str] = &[
    "", "cfg", "conf", "csv", "enc", "ini", "json", "properties", "toml", "txt", "xml", "yaml", "yml",
];

const SSH_KEYS: &[&str] = &["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
const BACKUPS: &[&str] = &["~", ".backup", ".bak", ".old", ".orig"];

/// A template is committed to be read, and its comments explain settings. Its text is still redacted.
const TEMPLATES: &[&str] = &["dist", "example", "sample", "template", "tmpl"];

/// Takes a path as git spells it, or a system path's encoded bytes.
pub fn is_secret_file(path: impl AsRef<[u8]>) -> bool {
    let path = path.as_ref().to_str_lossy().to_ascii_lowercase();
    let mut parts = path.rsplit(['/', '\\']);
    let name = parts.next().unwrap_or_default();
    let folder = parts.next().unwrap_or_default();
    let name = BACKUPS
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(name);
    let (stem, extension) = name
        .rsplit_once('.')
        .filter(|(stem, _)| !stem.is_empty())
        .unwrap_or((name, ""));
    if extension == "pub" || name.split('.').any(|part| TEMPLATES.contains(&part)) {
        return false;
    }

    let is_env = name
        .strip_prefix(".env")
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']));
    let is_secret_data = DATA_EXTENSIONS.contains(&extension)
        && (stem.starts_with("client_secret_")
            || stem.split('.').any(|part| DATA_STEMS.contains(&part))
            || stem.ends_with("-credentials") && !extension.is_empty());
    is_env
        || is_secret_data
        || NAMES.contains(&name)
        || EXTENSIONS.contains(&extension)
        || extension.is_empty() && SSH_KEYS.iter().any(|key| name.starts_with(key))
        || FOLDERS.contains(&folder) && IN_FOLDERS.contains(&name)
        || matches!(folder, ".ssh" | ".gnupg" | ".secrets")
}
