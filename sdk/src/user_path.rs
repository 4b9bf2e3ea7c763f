//! Settings that take a path, where people also put the key or the file itself by mistake.

use std::path::Path;

use crate::{Error, Result};

/// Longer than the paths that people write, and shorter than a PEM key of any kind but Ed25519.
const LONGEST_PATH: usize = 200;
/// A key of 256 bits takes 43 characters in base64.
const SHORTEST_KEY: usize = 40;

/// Fails, without quoting `path`, if no file is there and it may be secret. Call it just before
/// opening the file; the errors that follow can then name the path.
pub fn check(path: &Path) -> Result<()> {
    if may_be_content(&path.to_string_lossy()) && !path.exists() {
        return Err(Error::new("The path names no file").hint(
            "It is not shown, since it looks like a key or the content of a file. Save that in a \
             file, and give the file's path.",
        ));
    }
    Ok(())
}

/// Whether `text` may be a key, a token or a file's content. A few real paths look like that too.
pub fn may_be_content(text: &str) -> bool {
    let text = text.trim();
    let is_in_encoding = |c: char| c.is_ascii_alphanumeric() || "+/=-_".contains(c);
    text.len() > LONGEST_PATH
        || text.contains(char::is_control)
        || ["-----", "PRIVATE KEY", "\"", "{", ": "].iter().any(|sign| text.contains(sign))
        || text.split(|c| !is_in_encoding(c)).any(is_encoded_key)
}

/// Over half of base64 or hex is capitals and digits, and little of a path is.
fn is_encoded_key(run: &str) -> bool {
    run.as_bytes().windows(SHORTEST_KEY).any(|window| {
        let count = window.iter().filter(|c| c.is_ascii_uppercase() || c.is_ascii_digit()).count();
        count >= SHORTEST_KEY / 4
    })
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};

    use super::*;

    #[test]
    fn keys_are_recognised_in_every_form() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in [32, 48, 121, 1200].repeat(100) {
            let key: Vec<u8> = (0..size).map(|_| random.u8(..)).collect();
            let body = STANDARD.encode(&key);
            let pem = format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n");
            let forms = [
                pem.replace('\n', "\r\n"),
                pem.replace('\n', "\\n"),
                pem.replace('\n', " "),
                pem.replace('\n', ""),
                STANDARD.encode(&pem),
                URL_SAFE_NO_PAD.encode(&key),
                key.iter().map(|byte| format!("{byte:02x}")).collect(),
                format!("/home/me/.kube/{body}"),
                body,
                pem,
            ];
            for form in forms {
                assert!(check(Path::new(&form)).is_err(), "{form}");
            }
        }
    }

    #[test]
    fn ordinary_paths_may_be_quoted() {
        for path in [
            "key.pem",
            "~/.kube/config\n",
            r"C:\Users\Ana Lima\new\client.key",
            "/home/runner/work/infrastructure/infrastructure/envs/prod-eu-west-1/certs/client.pem",
        ] {
            assert!(!may_be_content(path), "{path}");
        }
    }

    #[test]
    fn a_file_that_exists_passes_whatever_its_name() {
        let file = tempfile::Builder::new().prefix("-----").tempfile().unwrap();
        check(file.path()).unwrap();
    }
}
