//! `tanzu-mission-control_repository_credential`.

use interlock::{Config, Model, Result, Secret};
use serde_json::{Value, json};

use super::{Kind, Namespaced, decode, encode};

/// A credential for Git repositories. The service never returns the password or key, so a change
/// to it elsewhere goes unseen, and the first apply after an import writes it.
#[derive(Clone, Default, Model)]
pub struct Credential {
    /// Unused.
    org_id: Option<String>,
    /// The credential.
    #[tf(block)]
    spec: Spec,
}

#[derive(Clone, Default, Model)]
struct Spec {
    /// Exactly one of its two forms.
    #[tf(block)]
    data: Data,
}

#[derive(Clone, Default, Model)]
struct Data {
    /// For HTTP and HTTPS.
    #[tf(block)]
    username_password: Option<Login>,
    /// For SSH.
    #[tf(block)]
    ssh_key: Option<SshKey>,
}

#[derive(Clone, Model)]
struct Login {
    /// The user.
    username: String,
    /// The password or token.
    password: Secret,
}

#[derive(Clone, Model)]
struct SshKey {
    /// The private key.
    identity: Secret,
    /// The server's lines of a `known_hosts` file.
    known_hosts: String,
}

impl Kind for Credential {
    const TYPE_NAME: &str = "tanzu-mission-control_repository_credential";
    const NOUN: &str = "Repository credential";
    const IS_NAMESPACED: bool = false;
    const ENVELOPE: &str = "sourceSecret";
    const COLLECTION: &[&str] = &["fluxcd", "sourcesecrets"];
    const SECRET: bool = true;

    fn validate(config: &Config<Self>) -> Result<()> {
        let data = Self::ATTR.spec.then(Spec::ATTR.data);
        config.expect_one_of(data.then(Data::ATTR.username_password), data.then(Data::ATTR.ssh_key))
    }

    fn spec(&self) -> Value {
        let (kind, data) = match &self.spec.data {
            Data { ssh_key: Some(key), .. } => (
                "SSH",
                json!({ "identity": encode(key.identity.expose()), "known_hosts": encode(&key.known_hosts) }),
            ),
            Data { username_password: Some(login), .. } => (
                "USERNAME_PASSWORD",
                json!({ "username": encode(&login.username), "password": encode(login.password.expose()) }),
            ),
            _ => return Value::Null,
        };
        json!({ "sourceSecretType": kind, "data": { "type": "OPAQUE_SECRET_TYPE", "data": data } })
    }

    fn absorb(&mut self, spec: &Value) {
        let (served, Data { username_password, ssh_key }) =
            (&spec["data"]["data"], self.spec.data.clone());
        self.spec.data = match spec["sourceSecretType"].as_str() {
            Some("SSH") => {
                let identity = ssh_key.map_or_else(|| "".into(), |key| key.identity);
                Data {
                    ssh_key: Some(SshKey { identity, known_hosts: decode(&served["known_hosts"]) }),
                    username_password: None,
                }
            }
            Some("USERNAME_PASSWORD") => {
                let password = username_password.map_or_else(|| "".into(), |login| login.password);
                Data {
                    username_password: Some(Login {
                        username: decode(&served["username"]),
                        password,
                    }),
                    ssh_key: None,
                }
            }
            _ => Data { username_password, ssh_key },
        };
    }

    fn namespaced(&mut self) -> Option<&mut Namespaced> {
        None
    }
}
