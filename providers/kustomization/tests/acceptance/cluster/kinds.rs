//! Kinds, namespaces and webhooks that come late, change or go.

use super::*;

#[test]
fn objects_wait_for_what_they_need_and_outlive_their_versions() -> Result<()> {
    let site = Site::new("kinds")?;
    let (api, relay) = (site.plane.api(), site.relay()?);
    let definition = |versions| widget_definition("kinds.example.com", versions);
    let [gear, cog] = ["gear", "cog"].map(|name| widget("kinds.example.com/v1", name, json!({})));
    let (guarded, hook) = (config_map("guarded", json!({})), dead_webhook("kinds")?);
    let annotations = json!({"kubernetes.io/service-account.name": "robot"});
    let token = json!({"type": "kubernetes.io/service-account-token", "metadata": {"annotations": annotations}});
    let token = new("v1", "Secret", "token", token);
    site.create(&hook)?;
    let trial = format!("{}?dryRun=All", site.collection(&guarded));
    poll_until("the webhook", || Ok(api.send("POST", &trial, Some(&guarded))?.status == 500))?;
    site.declare_all([&gear, &cog, &guarded, &token])?;
    let early =
        with(&config_map("early", json!({})), json!({"metadata": {"namespace": "kinds-late"}}));
    site.ws.write("early.json", early.to_string())?;
    site.resource("early", "manifest = file(\"early.json\")")?;

    let (mut apply, mut seen) = (site.ws.spawn_apply(&["-json"])?, Vec::new());
    apply.wait_until("second attempts", || {
        seen.extend(relay.take().into_iter().filter(|request| relay::is_write(request)));
        let attempts = |path| seen.iter().filter(|request| request.contains(path)).count();
        Ok(attempts("/kinds/configmaps") > 1 && attempts("/kinds-late/configmaps") > 1)
    })?;
    assert!(!site.exists(&token)?);
    site.create(&definition(&[("v1", true)]))?;
    site.create(&new("v1", "Namespace", "kinds-late", json!({})))?;
    site.create(&new("v1", "ServiceAccount", "robot", json!({})))?;
    api.delete(&site.path(&hook))?;
    expect_about(&apply.wait()?.success()?.warnings(), "guarded", &["failed calling webhook"])?;
    site.uid(&token)?;
    let uid = site.uid(&gear)?;

    // The definition gains a version in the run that first uses it.
    let at_v2 = with(&gear, json!({"apiVersion": "kinds.example.com/v2", "spec": {"size": 2}}));
    site.declare(&definition(&[("v1", true), ("v2", true)]), "adopt = true")?;
    site.declare(&at_v2, "")?;
    site.apply()?;
    assert_eq!((site.uid(&at_v2)?, &site.live(&at_v2)?["spec"]), (uid, &at_v2["spec"]));

    let only_v2 = definition(&[("v1", false), ("v2", true)]);
    site.edit(&only_v2, "operator", json!({"spec": only_v2["spec"]}))?;
    poll_until("v1 to go", || Ok(!site.exists(&cog)?))?;
    site.undeclare("cog")?;
    mentions(&site.apply()?.stdout, &["0 added, 0 changed, 1 destroyed"])?;
    assert!(!site.exists(&with(&cog, json!({"apiVersion": at_v2["apiVersion"]})))?);

    // Discovery that fails says nothing about objects.
    relay.spoil(|request| request.contains("/apis/kinds.example.com").then_some(refuse(403)));
    expect_about(&site.ws.plan_error()?, "gear", &["403"])?;
    relay.spoil(|_| None);
    api.delete(&site.path(&only_v2))?;
    poll_until("the definition to go", || Ok(!site.exists(&only_v2)?))?;
    assert_eq!(planned(&site.ws.plan()?, "create"), ["gear", "widgets-kinds-example-com"]);
    Ok(())
}
