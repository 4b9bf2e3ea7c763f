//! `tanzu-mission-control_kubernetes_secret`.

use std::collections::BTreeMap;

use interlock::check::not_blank;
use interlock::{Config, Model, Result, Secret, bail};
use serde_json::{Value, json};

use super::{Kind, Namespaced, decode, encode};
use crate::json::{members, text};

const DOCKER_TYPE: &str = "SECRET_TYPE_DOCKERCONFIGJSON";
const DOCKER_KEY: &str = ".dockerconfigjson";

/// A Kubernetes Secret. The service never returns its values, so a change to them elsewhere goes
/// unseen, and the first apply after an import writes them.
#[derive(Clone, Default, Model)]
pub struct KubernetesSecret {
    #[tf(flatten)]
    namespaced: Namespaced,
    /// Unused.
    org_id: Option<String>,
    /// Offer the secret to every namespace.
    #[tf(default = false)]
    export: bool,
    /// Exactly one of its two forms. Changing the form replaces the secret.
    #[tf(block)]
    spec: Spec,
}

#[derive(Clone, Default, Model)]
struct Spec {
    /// Keys and values.
    #[tf(check = check_opaque)]
    opaque: Option<BTreeMap<String, Secret>>,
    /// A login to an image registry.
    #[tf(block)]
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
    #[tf(check = |password: &Secret| not_blank(password.expose()))]
    password: Secret,
}

fn check_opaque(values: &BTreeMap<String, Secret>) -> Result<()> {
    if values.is_empty() {
        bail!("expected at least one key");
    }
    Ok(())
}

impl Kind for KubernetesSecret {
    const TYPE_NAME: &str = "tanzu-mission-control_kubernetes_secret";
    const NOUN: &str = "Secret";
    const ENVELOPE: &str = "secret";
    const COLLECTION: &[&str] = &["secrets"];
    const SECRET: bool = true;

    fn validate(config: &Config<Self>) -> Result<()> {
        let spec = Self::ATTR.spec;
        config.expect_one_of(spec.then(Spec::ATTR.opaque), spec.then(Spec::ATTR.docker_config_json))
    }

    fn spec(&self) -> Value {
        let Some(Registry { image_registry_url, username, password }) =
            &self.spec.docker_config_json
        else {
            let data: Value = self
                .spec
                .opaque
                .iter()
                .flatten()
                .map(|(key, value)| (key, encode(value.expose())))
                .collect();
            return json!({ "secretType": "SECRET_TYPE_OPAQUE", "data": data });
        };
        let auth = encode(&format!("{username}:{}", password.expose()));
        let login = json!({ "username": username, "password": password.expose(), "auth": auth });
        let config = json!({ "auths": { image_registry_url: login } });
        json!({ "secretType": DOCKER_TYPE, "data": { DOCKER_KEY: encode(&config.to_string()) } })
    }

    fn absorb(&mut self, spec: &Value) {
        let config: Value =
            serde_json::from_str(&decode(&spec["data"][DOCKER_KEY])).unwrap_or_default();
        match members(&config["auths"]).next().filter(|_| spec["secretType"] == DOCKER_TYPE) {
            Some((url, login)) => {
                let password = self
                    .spec
                    .docker_config_json
                    .take()
                    .map_or_else(|| "".into(), |registry| registry.password);
                let registry = Registry {
                    image_registry_url: url.clone(),
                    username: text(&login["username"]),
                    password,
                };
                self.spec = Spec { opaque: None, docker_config_json: Some(registry) };
            }
            None if spec["secretType"] == "SECRET_TYPE_OPAQUE" => {
                self.spec.docker_config_json = None
            }
            None => {}
        }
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
