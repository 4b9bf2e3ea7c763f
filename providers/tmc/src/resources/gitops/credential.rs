//! `tanzu-mission-control_repository_credential`.

use interlock::mapping::{BASE64, Codec};
use interlock::{Model, Secret};
use serde_json::{Value, json};

use super::{Kind, Namespaced};
use crate::codecs::SECRET;
use crate::free_form::{members, remove};

/// The type of each form at the service, and the member that the mapping has for its block.
const FORMS: [(&str, &str); 2] = [("USERNAME_PASSWORD", "usernamePassword"), ("SSH", "sshKey")];

/// A credential for Git repositories. The service never returns the password or key, so a change
/// to it elsewhere goes unseen, and the first apply after an import writes it.
#[derive(Clone, Default, Model)]
pub struct Credential {
    /// Unused.
    #[tf(local)]
    org_id: Option<String>,
    /// The credential.
    #[tf(block, api = "")]
    spec: Spec,
}

#[derive(Clone, Default, Model)]
struct Spec {
    /// Its form.
    #[tf(block, api = "")]
    data: Data,
}

#[derive(Clone, Default, Model)]
#[tf(exactly_one_of(username_password, ssh_key))]
#[tf(codec = Codec { to_api: pack_form, from_api: unpack_form })]
struct Data {
    /// For HTTP and HTTPS.
    #[tf(block, exact)]
    username_password: Option<Login>,
    /// For SSH.
    #[tf(block, exact)]
    ssh_key: Option<SshKey>,
}

#[derive(Clone, Model)]
struct Login {
    /// The user.
    #[tf(codec = BASE64)]
    username: String,
    /// The password or token.
    #[tf(concealed, codec = SECRET)]
    password: Secret,
}

#[derive(Clone, Model)]
struct SshKey {
    /// The private key.
    #[tf(concealed, codec = SECRET)]
    identity: Secret,
    /// The server's lines of a `known_hosts` file.
    #[tf(api = "known_hosts", codec = BASE64)]
    known_hosts: String,
}

fn form_of(spec: &Value) -> Option<&'static str> {
    FORMS.iter().find(|(kind, _)| spec["sourceSecretType"] == *kind).map(|(_, member)| *member)
}

/// The service keeps both forms in one place, and names the form beside it.
fn pack_form(mut spec: Value) -> Value {
    for (kind, member) in FORMS {
        if let Some(values) = remove(&mut spec, member) {
            spec["sourceSecretType"] = kind.into();
            spec["data"] = json!({ "type": "OPAQUE_SECRET_TYPE", "data": values });
        }
    }
    spec
}

fn unpack_form(mut spec: Value) -> Value {
    if let Some(member) = form_of(&spec) {
        spec[member] = members(&spec["data"]["data"]).map(|(key, it)| (key, it.clone())).collect();
    }
    spec
}

impl Kind for Credential {
    const TYPE_NAME: &str = "tanzu-mission-control_repository_credential";
    const NOUN: &str = "Repository credential";
    const IS_NAMESPACED: bool = false;
    const ENVELOPE: &str = "sourceSecret";
    const COLLECTION: &[&str] = &["fluxcd", "sourcesecrets"];
    const SECRET: bool = true;

    fn is_readable(spec: &Value) -> bool {
        form_of(spec).is_some()
    }

    fn namespaced(&mut self) -> Option<&mut Namespaced> {
        None
    }
}
