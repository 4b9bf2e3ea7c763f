//! `tanzu-mission-control_kubernetes_secret`.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use interlock::check::not_blank;
use interlock::mapping::Codec;
use interlock::{Model, Result, Secret, bail};
use serde_json::{Value, json};

use super::{Kind, Namespaced};
use crate::codecs::SECRETS;
use crate::free_form::{members, remove, text};

const OPAQUE_TYPE: &str = "SECRET_TYPE_OPAQUE";
const DOCKER_TYPE: &str = "SECRET_TYPE_DOCKERCONFIGJSON";
const DOCKER_KEY: &str = ".dockerconfigjson";
/// The member that the mapping has for `docker_config_json`.
const REGISTRY: &str = "dockerConfigJson";

/// A Kubernetes Secret. The service never returns its values, so a change to them elsewhere goes
/// unseen, and the first apply after an import writes them.
#[derive(Clone, Default, Model)]
pub struct KubernetesSecret {
    #[tf(flatten)]
    namespaced: Namespaced,
    /// Unused.
    #[tf(local)]
    org_id: Option<String>,
    /// Offer the secret to every namespace.
    #[tf(default = false, local)]
    export: bool,
    /// Its form. Changing the form replaces the secret.
    #[tf(block, api = "")]
    spec: Spec,
}

#[derive(Clone, Default, Model)]
#[tf(exactly_one_of(opaque, docker_config_json))]
#[tf(codec = Codec { to_api: pack_registry, from_api: unpack_registry })]
struct Spec {
    /// Keys and values.
    #[tf(check = check_opaque, api = "data", concealed, codec = SECRETS)]
    opaque: Option<BTreeMap<String, Secret>>,
    /// A login to an image registry.
    #[tf(block, exact)]
    docker_config_json: Option<Registry>,
}

#[derive(Clone, Model)]
struct Registry {
    /// The registry.
    #[tf(replace, check = not_blank)]
    image_registry_url: String,
    /// The user.
    #[tf(check = not_blank)]
    username: String,
    /// The password.
    #[tf(check = |password: &Secret| not_blank(password.expose()), concealed)]
    password: Secret,
}

fn check_opaque(values: &BTreeMap<String, Secret>) -> Result<()> {
    if values.is_empty() {
        bail!("expected at least one key");
    }
    Ok(())
}

/// The service keeps a login as a Docker configuration file, under one key of the data.
fn pack_registry(mut spec: Value) -> Value {
    let Some(registry) = remove(&mut spec, REGISTRY) else {
        spec["secretType"] = OPAQUE_TYPE.into();
        return spec;
    };
    let [url, username, password] =
        ["imageRegistryUrl", "username", "password"].map(|name| text(&registry[name]));
    let auth = BASE64_STANDARD.encode(format!("{username}:{password}"));
    let file =
        json!({ "auths": { url: { "username": username, "password": password, "auth": auth } } });
    spec["secretType"] = DOCKER_TYPE.into();
    spec["data"] = json!({ DOCKER_KEY: BASE64_STANDARD.encode(file.to_string()) });
    spec
}

fn unpack_registry(mut spec: Value) -> Value {
    if let Some(registry) = registry_in(&spec) {
        spec[REGISTRY] = registry;
    }
    spec
}

/// The login of a Docker secret, without its password.
fn registry_in(spec: &Value) -> Option<Value> {
    if spec["secretType"] != DOCKER_TYPE {
        return None;
    }
    let file = BASE64_STANDARD.decode(spec["data"][DOCKER_KEY].as_str()?).ok()?;
    let file: Value = serde_json::from_slice(&file).ok()?;
    let (url, login) = members(&file["auths"]).next()?;
    Some(json!({ "imageRegistryUrl": url, "username": login["username"] }))
}

impl Kind for KubernetesSecret {
    const TYPE_NAME: &str = "tanzu-mission-control_kubernetes_secret";
    const NOUN: &str = "Secret";
    const ENVELOPE: &str = "secret";
    const COLLECTION: &[&str] = &["secrets"];
    const SECRET: bool = true;
    const IS_FLUX: bool = false;

    fn is_readable(spec: &Value) -> bool {
        spec["secretType"] == OPAQUE_TYPE || registry_in(spec).is_some()
    }

    fn namespace_in(values: &interlock::Config<Self>) -> Option<String> {
        values.part::<Namespaced>().get(Namespaced::ATTR.namespace_name).known()
    }

    fn namespaced(&mut self) -> Option<&mut Namespaced> {
        Some(&mut self.namespaced)
    }

    fn export(&mut self) -> Option<&mut bool> {
        Some(&mut self.export)
    }
}
