//! Tokens of many projects at once, the case that crashes argoproj-labs/argocd v7.11.

use std::collections::{BTreeMap, BTreeSet};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use interlock_support::argocd::Server;
use interlock_test::{Workspace, poll_until};
use serde_json::Value;

use super::step;

const PROJECTS: usize = 40;
const TOKENS: usize = 200;
const APPLY: [&str; 3] = ["apply", "-auto-approve", "-parallelism=50"];

/// JWTs by id.
type Tokens = BTreeMap<String, String>;

pub fn run(ws: &mut Workspace) -> Result<()> {
    let config = format!(
        r#"variable "renew_after" {{
  default = "12h"
}}

resource "argocd_project" "team" {{
  count = {PROJECTS}

  metadata {{
    name = "team-${{count.index}}"
  }}
  spec {{
    dynamic "role" {{
      for_each = ["ci", "cd"]
      content {{
        name     = role.value
        policies = ["p, proj:team-${{count.index}}:${{role.value}}, applications, sync, team-${{count.index}}/*, allow"]
      }}
    }}
  }}
}}

resource "argocd_project_token" "robot" {{
  count = {TOKENS}

  project     = argocd_project.team[count.index % {PROJECTS}].id
  role        = count.index < {TOKENS} / 2 ? "ci" : "cd"
  expires_in  = "24h"
  renew_after = var.renew_after
}}
"#
    );
    println!("{config}");
    let server = Server::start()?;
    println!("Against the {}, on loopback.\n", server.name());
    ws.write("provider.tf", &server.provider_block)?;
    ws.config(config)?;

    step(ws, &APPLY, "Apply complete!")?;
    let first = check_live(ws, &server)?;
    step(ws, &["plan", "-parallelism=50"], "No changes.")?;

    // Ages are whole seconds, so after two the youngest token is over one second old.
    thread::sleep(Duration::from_secs(2));
    step(ws, &[&APPLY[..], &["-var=renew_after=1s"]].concat(), "Apply complete!")?;
    let second = check_live(ws, &server)?;
    check_refused(&server, &first)?;

    step(ws, &["destroy", "-auto-approve", "-parallelism=50"], "Destroy complete!")?;
    check_refused(&server, &second)?;
    let left = projects(&server)?;
    ensure!(left.is_empty(), "the server still holds {} projects", left.len());
    println!("No project or token is left on the server.");
    Ok(())
}

/// The tokens in the state, which must be the very ones on the server, and work.
fn check_live(ws: &Workspace, server: &Server) -> Result<Tokens> {
    let state = ws.state()?;
    let [ids, jwts] = ["id", "jwt"].map(|name| state.strings("argocd_project_token.", name));
    let tokens: Tokens = ids?.into_values().zip(jwts?.into_values()).collect();
    ensure!(tokens.len() == TOKENS, "the state holds {} tokens, not {TOKENS}", tokens.len());
    check_same(&tokens, &projects(server)?)?;
    await_verdict(server, &tokens, true)?;
    println!("The server accepts all {TOKENS} tokens in the state, and holds no other.\n");
    Ok(tokens)
}

fn check_refused(server: &Server, tokens: &Tokens) -> Result<()> {
    await_verdict(server, tokens, false)?;
    println!("The server refuses all {} earlier tokens.\n", tokens.len());
    Ok(())
}

/// Polls, because the real server authenticates through a cache.
fn await_verdict(server: &Server, tokens: &Tokens, accepted: bool) -> Result<()> {
    for (id, jwt) in tokens {
        let what = format!("token {id} to be {}", if accepted { "accepted" } else { "refused" });
        poll_until(&what, || {
            let user = server.api.bearer(jwt).get("/api/v1/session/userinfo")?;
            Ok((user["loggedIn"] == true) == accepted)
        })?;
    }
    Ok(())
}

fn check_same(tokens: &Tokens, projects: &[Value]) -> Result<()> {
    let roles =
        projects.iter().filter_map(|p| p["status"]["jwtTokensByRole"].as_object()).flatten();
    let entries = roles.filter_map(|(_, role)| role["items"].as_array()).flatten();
    let stored: BTreeSet<_> = entries.map(|e| e["id"].as_str().unwrap_or_default()).collect();
    let held: BTreeSet<_> = tokens.keys().map(String::as_str).collect();
    ensure!(held.is_subset(&stored), "lost: {:?}", &held - &stored);
    ensure!(stored.is_subset(&held), "leaked: {:?}", &stored - &held);
    Ok(())
}

fn projects(server: &Server) -> Result<Vec<Value>> {
    let list = server.api.get("/api/v1/projects")?;
    let all = list["items"].as_array().context("the server lists no projects")?;
    Ok(all.iter().filter(|project| project["metadata"]["name"] != "default").cloned().collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lost_or_leaked_token_fails_the_check() {
        let check = |items: Value| {
            let project = json!({"status": {"jwtTokensByRole": {"ci": {"items": items}}}});
            check_same(&Tokens::from([("a".into(), String::new())]), &[project])
        };
        assert!(check(json!([{"id": "a"}])).is_ok());
        assert!(check(json!([])).unwrap_err().to_string().starts_with("lost"));
        let leak = check(json!([{"id": "a"}, {"id": "b"}]));
        assert!(leak.unwrap_err().to_string().starts_with("leaked"));
    }
}
