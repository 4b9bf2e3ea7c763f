//! The examples of `docs/writing-a-provider.md` that the template has no use for.

use std::time::Duration;

use interlock::mapping::{from_json, overlay, to_json};
use interlock::{Choice, Computed, Model, Result, Secret};
use serde_json::json;

use crate::{errors, model};

#[derive(Model)]
#[tf(conflicts(branch, tag))]
struct Source {
    #[tf(api = "repoURL")]
    url: String,
    #[tf(api = "ref.branch")]
    branch: Option<String>,
    #[tf(api = "ref.tag")]
    tag: Option<String>,
    poll_interval: Option<Duration>,
    #[tf(default = Depth::Shallow)]
    depth: Depth,
    #[tf(concealed)]
    token: Option<Secret>,
    #[tf(api = "status.commit")]
    commit: Computed<String>,
}

#[derive(Choice)]
enum Depth {
    Shallow,
    Full,
}

#[test]
fn a_source_is_created_changed_and_read() -> Result<()> {
    let prior = model::<Source>(&json!({ "url": "u", "branch": "main", "poll_interval": "1m" }));
    let wanted = model::<Source>(&json!({ "url": "u", "tag": "v1", "token": "t" }));

    let body = to_json(&prior);
    let mut live = body.clone();
    live["status"] = json!({ "commit": "abc" });
    overlay(&mut live, Some(&prior), &wanted);
    let state = from_json(&live, Some(&wanted))?;

    let created = json!({ "repoURL": "u", "ref": { "branch": "main" }, "pollInterval": "1m", "depth": "shallow" });
    assert_eq!(body, created);
    assert_eq!((&live["ref"], &live["token"]), (&json!({ "tag": "v1" }), &json!("t")));
    assert_eq!(state.commit.get()?, "abc");
    assert_eq!(errors::<Source>(&json!({ "url": "u", "branch": "b", "tag": "t" })).len(), 1);
    Ok(())
}
