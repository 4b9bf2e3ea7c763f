//! Argo CD: an item is a project with a token for each of two roles, and an account's token.

use anyhow::{Context, Result};
use fastrand::Rng;
use interlock_sim::Server;
use interlock_sim::argocd::{Argocd, PASSWORD, USERNAME};
use interlock_test::Workspace;
use serde_json::{Value, json};

use super::Servers;
use crate::service::{Declared, Deed, Live, OUTSIDE, Service, list, text};
use crate::weather::Weather;
use crate::wishes::Item;

const ROLES: [&str; 2] = ["ci", "cd"];
/// The role in which the outside writer mints tokens.
const GUEST: &str = "guest";
const ACCOUNTS: usize = 40;

struct Site {
    sim: Argocd,
    /// Every token starts with it.
    jwt_header: String,
}

pub fn start(_: &mut Servers, weather: &Weather, _: u64) -> Result<Box<dyn Service>> {
    let sim = Argocd::start()?;
    let robot = sim.account("deploy").context("no account to copy")?;
    (0..ACCOUNTS).for_each(|number| sim.add_account(&account(number), robot.clone()));
    sim.spoil(weather.over_http(&["/session"]));
    let jwt_header = sim.session(USERNAME)?.split('.').take(1).collect();
    Ok(Box::new(Site { sim, jwt_header }))
}

fn account(number: usize) -> String {
    format!("robot-{number}")
}

impl Site {
    fn projects(&self) -> Vec<String> {
        self.sim.project_names().into_iter().filter(|name| name != "default").collect()
    }
}

impl Service for Site {
    fn connect(&self, ws: &mut Workspace, has_faults: bool) -> Result<()> {
        self.sim.configure(|it| it.session_lifetime = if has_faults { 3 } else { 3600 });
        ws.write("provider.tf", self.sim.provider_block())
    }

    fn declare(&self, item: &Item, has_faults: bool) -> Declared {
        let (mut declared, name, stamp) = (Declared::default(), item.name("app"), item.stamp());
        let label = format!("p{}", item.number);
        let roles = ROLES.iter().chain([&GUEST]);
        let roles: String =
            roles.map(|role| format!(r#"role {{ name = "{role}"; policies = [] }}; "#)).collect();
        let spec = format!(r#"description = "{stamp}"; {roles}"#);
        let project = format!(r#"metadata {{ name = "{name}" }}; spec {{ {spec} }}"#);
        declared.resource("argocd_project", &label, &project);
        declared.expect(&name, stamp);

        // Such a token is always due, so no plan would be empty.
        let renews = has_faults && item.number.is_multiple_of(2);
        let lifetime = format!(
            r#"expires_in = "{}h"; {}"#,
            1 + item.revision / 2,
            if renews { r#"renew_after = "1s""# } else { "" }
        );
        for role in ROLES {
            let token =
                format!(r#"project = argocd_project.{label}.id; role = "{role}"; {lifetime}"#);
            declared.resource("argocd_project_token", &format!("{label}_{role}"), &token);
            declared.expect(format!("token of {name}/{role}"), "");
        }
        if item.number < ACCOUNTS {
            let account = account(item.number);
            let token = format!(r#"account = "{account}"; {lifetime}"#);
            declared.resource("argocd_account_token", &label, &token);
            declared.expect(format!("token of {account}"), "");
        }
        declared
    }

    fn live(&self) -> Result<Vec<Live>> {
        let mut live = Vec::new();
        let token = |id, of: &str| Live { id, name: format!("token of {of}"), text: String::new() };
        for name in self.projects() {
            let project = self.sim.project(&name).context("a project has vanished")?;
            for role in ROLES {
                let tokens = self.sim.tokens(&name, role).into_iter();
                live.extend(tokens.map(|it| token(it.id, &format!("{name}/{role}"))));
            }
            live.push(Live {
                id: text(&project["metadata"]["uid"]),
                name,
                text: project.to_string(),
            });
        }
        for name in (0..ACCOUNTS).map(account) {
            let tokens = self.sim.account(&name).context("an account has vanished")?.tokens;
            live.extend(tokens.into_iter().map(|it| token(it.id, &name)));
        }
        Ok(live)
    }

    fn held(&self, _: &str, attributes: &Value) -> Vec<String> {
        vec![text(&attributes["id"])]
    }

    fn retiring(&self, private: &Value) -> Vec<String> {
        list(&private["superseded"]).map(|pair| text(&pair[0])).collect()
    }

    fn is_nameless(&self, object: &Live) -> bool {
        object.name.starts_with("token of ")
    }

    fn meddle(&self, mark: &str, rng: &mut Rng) -> Result<Option<Deed>> {
        let ours = self.projects().into_iter().filter(|name| !name.starts_with(OUTSIDE));
        let (Some(name), action @ 1..) = (rng.choice(Vec::from_iter(ours)), rng.u8(..8)) else {
            self.sim.create_project(json!({"metadata": {"name": mark}, "spec": {}}))?;
            return Ok(Some(Deed::Made(mark.to_owned())));
        };
        if action == 1 {
            let token = self.sim.tokens(&name, ROLES[0]).pop();
            let revoked = token.and_then(|it| self.sim.revoke_token(&name, ROLES[0], &it.id).ok());
            return Ok(revoked.map(|()| Deed::Removed));
        }
        let mut id = String::new();
        let edited = self.sim.edit_project(&name, |project| {
            id = text(&project["metadata"]["uid"]);
            let guest = list(&project["spec"]["roles"]).position(|role| role["name"] == GUEST);
            match guest.filter(|_| action % 2 == 0) {
                Some(guest) => {
                    let tokens = &mut project["spec"]["roles"][guest]["jwtTokens"];
                    let token = json!({"id": mark, "iat": rng.u32(1..1_000_000)});
                    *tokens = list(tokens).cloned().chain([token]).collect();
                }
                None => {
                    project["metadata"]["annotations"][format!("kubernetes.io/{mark}")] = "1".into()
                }
            }
        });
        Ok(edited.ok().map(|()| Deed::Marked { id, mark: mark.to_owned() }))
    }

    fn expire_tokens(&self) -> Result<()> {
        self.sim.revoke_sessions();
        Ok(())
    }

    fn secrets(&self) -> Vec<String> {
        vec![PASSWORD.to_owned(), self.jwt_header.clone()]
    }

    fn server(&self) -> Option<&Server> {
        Some(&self.sim)
    }
}
