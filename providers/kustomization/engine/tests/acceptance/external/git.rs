//! Bases in git repositories.

use std::fs;

use anyhow::Result;
use interlock_services::kustomize::Agreed;
use interlock_sim::{Reply, Server};

use super::{Site, config_map};

/// A repository whose `base` is "one" at the tag `v1`, and "two" on `main`. Gives its URL.
fn repository(site: &Site) -> Result<String> {
    site.kustomization("repo", "resources: [base]")?;
    site.kustomization("repo/base", "resources: [map.yaml]")?;
    site.kustomization("repo/prod", "resources: [../base]\nnamePrefix: prod-")?;
    site.write("repo/base/map.yaml", config_map("app", "one"))?;
    site.shell("repo", "git init -q; git add .; git commit -qm one; git tag v1; git branch a/b")?;
    site.write("repo/base/map.yaml", config_map("app", "two"))?;
    site.shell("repo", "git commit -qam two")?;
    Ok(format!("file://{}", site.path("repo")))
}

#[test]
fn refs_and_directories_are_followed() -> Result<()> {
    let site = Site::new()?;
    let url = repository(&site)?;
    let commit = site.shell("repo", "git rev-parse v1")?;
    for (suffix, expected) in [
        ("", "value: two"),
        ("//prod", "name: prod-app"),
        ("//base?ref=v1", "value: one"),
        ("//base?version=a%2Fb&timeout=2m", "value: one"),
        ("//base?version=v1&ref=main", "value: two"),
        (&format!("?ref={}", commit.trim()), "value: one"),
    ] {
        site.kustomization("app", format!("resources: ['{url}{suffix}']"))?;
        site.builds("app", &[], &[expected])?;
    }
    site.builds(&format!("{url}//prod?ref=v1"), &[], &["name: prod-app", "value: one"])?;
    site.refuses(&format!("{url}?ref=v9"), &[], &["git fetch", "v9"])?;
    site.refuses(&format!("{url}//absent"), &[], &["absent"])?;
    site.refuses(&format!("{url}//base/map.yaml"), &[], &["map.yaml"])?;
    site.we_refuse(&format!("{url}?ref=--dry-run"), &[], &["a ref cannot start with '-'"])?;
    Ok(())
}

#[test]
fn submodules_come_along_unless_declined() -> Result<()> {
    let site = Site::new()?;
    repository(&site)?;
    site.kustomization("outer", "resources: [vendor/prod]")?;
    let add = "git init -q; git submodule -q add ../repo vendor; git add .; git commit -qm outer";
    site.shell("outer", add)?;
    let url = format!("file://{}", site.path("outer"));
    site.builds(&url, &[], &["name: prod-app"])?;
    site.refuses(&format!("{url}?submodules=false"), &[], &["vendor"])?;
    Ok(())
}

#[test]
fn a_clone_cannot_reach_outside_itself_or_include_itself() -> Result<()> {
    let site = Site::new()?;
    let url = repository(&site)?;
    site.kustomization("local", "configMapGenerator: [{name: local}]")?;
    site.kustomization("repo/climbs", "resources: [../../../local]")?;
    site.kustomization("repo/reads", "resources: [../base/map.yaml]")?;
    site.kustomization("repo/loops", format!("resources: ['{url}//loops']"))?;
    let link = format!("ln -s '{}' link; git add .; git commit -qm bad", site.path("local"));
    site.shell("repo", &link)?;
    let unrestricted = ["--load-restrictor", "LoadRestrictionsNone"];
    for (directory, phrase) in [
        ("climbs", "security"),
        ("reads", "is not in or below"),
        ("link", "outside"),
        ("loops", "cycle detected"),
    ] {
        site.kustomization("app", format!("resources: ['{url}//{directory}']"))?;
        site.refuses("app", &unrestricted, &[phrase])?;
    }
    Ok(())
}

#[test]
fn each_ref_is_fetched_once_and_the_callers_repository_is_left_alone() -> Result<()> {
    let mut site = Site::new()?;
    let url = repository(&site)?;
    site.kustomization("old", format!("resources: ['{url}//base?ref=v1']\nnamePrefix: old-"))?;
    site.kustomization("app", format!("resources: ['{url}//base', '{url}//prod', ../old]"))?;
    site.builds("app", &[], &["name: app", "name: prod-app", "name: old-app"])?;

    // As in a git hook.
    site.variables = vec![("GIT_DIR", site.path("repo/.git")), ("GIT_TRACE", site.path("trace"))];
    site.ours("app", &[])?.success()?;
    let trace = fs::read_to_string(site.path("trace"))?;
    assert_eq!(trace.matches("built-in: git fetch").count(), 2, "{trace}");
    assert_eq!(site.shell("repo", "git remote; git branch --show-current")?, "main\n");
    Ok(())
}

#[test]
fn a_server_that_wants_a_password_is_an_error_that_shows_none() -> Result<()> {
    let site = Site::new()?;
    let refusal = || Reply::status(401).header("WWW-Authenticate", "Basic realm=\"git\"");
    let server = Server::start(None, move |_| async move { refusal() })?;
    for (login, phrase) in [
        ("", "terminal prompts disabled"),
        ("hunter2@", "Authentication failed"),
        ("me:hunter2@", "Authentication failed"),
    ] {
        let url = format!("http://{login}{}/org/repo//base?ref=v1", server.addr());
        site.kustomization("app", format!("resources: ['{url}']"))?;
        for target in ["app", &url] {
            let error = site.we_refuse(target, &[], &[phrase, "/org/repo//base?ref=v1"])?;
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
    Ok(())
}

/// A stand-in for git reaches no host, and makes a tree that says what was asked of it.
#[test]
fn urls_are_read_as_kustomize_reads_them() -> Result<()> {
    let site = Site::new()?;
    site.script(
        "bin/git",
        r#"[ "$1" = fetch ] || exit 0
for word; do repository=$reference; reference=$word; done
for dir in . a a/b; do
  mkdir -p $dir
  echo "configMapGenerator: [{name: m, literals: ['at=$repository $reference $dir']}]" \
    > $dir/kustomization.yaml
done"#,
    )?;
    site.builds("file:///srv/repo//a?ref=v1", &[], &["at: file:///srv/repo v1 a"])?;
    let mut refused = Vec::new();
    for url in [
        "github.com/org/repo/a/b",
        "GitHub.com:org/repo.git/a",
        "git@github.com/org/repo//a?ref=x+y",
        "ssh://git@github.com/org/repo",
        "ssh://github.com/org/repo",
        "git::git@host.test:org/repo/a",
        "git-2@host.test/org/repo/a/",
        "git@host.test:group/sub/repo//a/b?version=v2",
        "git@host.test:repo.git",
        "git@host.test:/srv/repo.git//a",
        "SSH://git@host.test:2222/org/repo.git/a?ref=v1&ref=v2",
        "ssh://host.test/org/project/_git/repo/a/b",
        "ssh://host.test/org/project/_git/repo//a",
        "ssh://host.test/org/repo?ref=v1;x=y",
        "ssh://host.test/org/repo?ref=v1&x=%2",
        "ssh://host.test/org/repo///a/../a",
        "file:///srv/deep/repo/a",
        "file:///srv/repo.git/a?ref=",
        "ssh://host.test/repo",
        "ssh://host.test/org/repo//a/../..",
        "host.test/org/repo",
        "git_2@host.test:org/repo",
        "git://host.test/org/repo",
        "file://",
    ] {
        if let Agreed::Refused { .. } = site.compare(url, &[])? {
            refused.push(url);
        }
    }
    assert_eq!((refused.len(), refused.first()), (6, Some(&"ssh://host.test/repo")));
    Ok(())
}
