//! The Tanzu Mission Control simulator, on a stopped clock.

use std::time::Duration;

use anyhow::{Context, Result};
use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use interlock_sim::tmc::{API_TOKEN, Kind, Outcome, PASSWORD, SERVER_CA, Tmc, USERNAME};
use serde_json::{Value, json};

use crate::client::{Answer, Client};

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");
const CALLBACK: &str = "redirect_uri=http://127.0.0.1/callback&client_id=pinniped-cli";
const CLUSTERS: &str =
    "/v1alpha1/managementclusters/supervisor/provisioners/tap/tanzukubernetesclusters";
const OVERVIEW: &str =
    "/v1alpha1/clusters/a?fullName.managementClusterName=supervisor&fullName.provisionerName=tap";

struct Rig {
    tmc: Tmc,
    client: Client,
    bearer: String,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Rig {
    fn start() -> Result<Self> {
        let tmc = Tmc::start()?;
        tmc.clock().stop_at(1_800_000_000);
        let client = Client::new(&tmc, false)?;
        let (path, form) =
            ("/csp/gateway/am/api/auth/api-tokens/authorize", format!("refresh_token={API_TOKEN}"));
        let tokens = client.send("POST", path, &[FORM], &form)?.body;
        Ok(Self { tmc, client, bearer: format!("Bearer  {}", text(&tokens["access_token"])) })
    }

    fn call(&self, method: &str, path: &str, body: &Value) -> Result<Answer> {
        self.client.send(method, path, &[("authorization", &self.bearer)], &body.to_string())
    }

    fn phase_after(&self, seconds: i64) -> Result<Value> {
        self.tmc.clock().advance(seconds);
        Ok(self.call("GET", OVERVIEW, &Value::Null)?.body["cluster"]["status"]["phase"].take())
    }

    /// The first parameter of the redirect.
    fn authorize(&self, password: &str, verifier: &str) -> Result<String> {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()));
        let path = format!(
            "/provider/pinniped/oauth2/authorize?{CALLBACK}&response_type=code&state=0123456789\
             &scope=openid+offline_access+username+groups\
             &code_challenge={challenge}&code_challenge_method=S256"
        );
        let account = [("pinniped-username", USERNAME), ("pinniped-password", password)];
        let answer = self.client.send("GET", &path, &account, "")?;
        let location = answer.headers.get("location").context("no redirect")?.to_str()?;
        Ok(location.split(['?', '&']).nth(1).context("no query")?.to_owned())
    }

    fn grant(&self, form: &str) -> Result<Answer> {
        self.client.send(
            "POST",
            "/provider/pinniped/oauth2/token",
            &[FORM],
            &format!("{CALLBACK}&{form}"),
        )
    }

    fn status_with(&self, access: &Value, others: &Value) -> Result<u16> {
        let headers = [
            ("authorization", &*format!("Bearer {}", text(&access["access_token"]))),
            ("grpc-metadata-x-user-id", text(&others["id_token"])),
            ("grpc-metadata-x-refresh-token", text(&others["refresh_token"])),
        ];
        Ok(self.client.send("GET", "/v1alpha1/clustergroups/default", &headers, "")?.status)
    }
}

fn cluster(version: &str) -> Value {
    let variables = json!([
        {"name": "vmClass", "value": "small"},
        {"name": "storageClass", "value": "vsan"},
        {"name": "trust", "value": {"additionalTrustedCAs": [{"name": "ours"}]}},
    ]);
    let topology = json!({"version": version, "controlPlane": {"replicas": 1}, "variables": variables, "nodePools": null});
    json!({"tanzuKubernetesCluster": {
        "fullName": {"managementClusterName": "supervisor", "provisionerName": "tap", "name": "a"},
        "spec": {"clusterGroupName": "default", "topology": topology},
    }})
}

#[test]
fn pinniped_holds_a_client_to_the_protocol() -> Result<()> {
    let (rig, verifier) = (Rig::start()?, "a".repeat(64));
    let redeem = |code: &str, verifier: &str| {
        rig.grant(&format!("grant_type=authorization_code&{code}&code_verifier={verifier}"))
    };
    assert_eq!(rig.authorize("wrong", &verifier)?, "error=access_denied");
    assert_eq!(redeem(&rig.authorize(PASSWORD, &verifier)?, &"b".repeat(64))?.status, 400);

    let code = rig.authorize(PASSWORD, &verifier)?;
    let first = redeem(&code, &verifier)?.body;
    assert_eq!(rig.status_with(&first, &first)?, 200);
    let refresh =
        format!("grant_type=refresh_token&refresh_token={}", text(&first["refresh_token"]));
    let second = rig.grant(&refresh)?.body;
    assert_eq!(rig.grant(&refresh)?.status, 400);
    assert_eq!(rig.status_with(&first, &first)?, 401);
    assert_eq!(rig.status_with(&second, &first)?, 401);
    assert_eq!(rig.status_with(&second, &second)?, 200);
    assert_eq!(redeem(&code, &verifier)?.status, 400);
    assert_eq!(rig.status_with(&second, &second)?, 401);
    Ok(())
}

#[test]
fn a_token_expires() -> Result<()> {
    let rig = Rig::start()?;
    for (seconds, status) in [(119, 200), (1, 401)] {
        rig.tmc.clock().advance(seconds);
        assert_eq!(rig.call("GET", CLUSTERS, &Value::Null)?.status, status);
    }
    assert_eq!((rig.tmc.sign_ins(), rig.tmc.rejections()), (1, 1));
    Ok(())
}

#[test]
fn a_cluster_goes_through_its_phases() -> Result<()> {
    let (rig, url) = (Rig::start()?, format!("{CLUSTERS}/a"));
    rig.tmc.script("a", Outcome::NeverReady);
    let mut created = rig.call("POST", CLUSTERS, &cluster("v1"))?.body;
    assert_eq!(rig.call("POST", CLUSTERS, &cluster("v1"))?.status, 409);
    let variables = rig.tmc.variables("a")?;
    assert_eq!(variables["trust"]["additionalTrustedCAs"][1]["name"], SERVER_CA);
    assert_eq!(variables["controlPlaneCertificateRotation"]["daysBefore"], 90);
    assert_eq!(rig.phase_after(9)?, "CREATING");
    rig.tmc.script("a", Outcome::UpgradeFailed);
    assert_eq!(rig.phase_after(0)?, "READY");

    assert_eq!(rig.call("PUT", &url, &cluster("v2"))?.status, 200);
    created["tanzuKubernetesCluster"]["meta"]["description"] = "stale".into();
    assert_eq!(rig.call("PUT", &url, &created)?.status, 409);
    for (seconds, phase) in [(0, "READY"), (1, "UPGRADING"), (3, "UPGRADE_FAILED")] {
        assert_eq!(rig.phase_after(seconds)?, phase);
    }

    rig.tmc.configure(|settings| settings.delete_time = Duration::from_secs(2));
    rig.call("DELETE", &url, &Value::Null)?;
    assert_eq!(rig.phase_after(1)?, "DELETING");
    rig.tmc.clock().advance(2);
    assert_eq!(rig.call("GET", &url, &Value::Null)?.status, 404);
    Ok(())
}

#[test]
fn flux_objects_need_delivery_hide_secrets_and_go_with_their_owner() -> Result<()> {
    let (rig, base) = (Rig::start()?, "/v1alpha1/clustergroups/default");
    let post = |path: &str, kind: Kind, name: &str, spec: Value| {
        let namespace = if path.starts_with("namespace") { "flux" } else { "" };
        let names =
            json!({"clusterGroupName": "default", "namespaceName": namespace, "name": name});
        let body = json!({kind.envelope(): {"fullName": names, "spec": {"atomicSpec": spec}}});
        rig.call("POST", &format!("{base}/{path}"), &body)
    };
    let repository = || {
        let spec = json!({"url": "https://git.example.com/a", "interval": "1h90s"});
        post("namespace/fluxcd/gitrepositories", Kind::GitRepository, "a", spec)
    };
    assert_eq!(repository()?.status, 400);
    post("fluxcd/continuousdelivery", Kind::Delivery, "", Value::Null)?;
    assert_eq!(repository()?.body["gitRepository"]["spec"]["atomicSpec"]["interval"], "1h1m30s");

    let spec = json!({"secretType": "SECRET_TYPE_OPAQUE", "data": {"key": "c2VjcmV0"}});
    let reply = post("namespace/secrets", Kind::Secret, "s", spec.clone())?.body;
    assert_eq!(reply["secret"]["spec"]["atomicSpec"]["data"], json!({"key": ""}));
    assert_eq!(rig.tmc.object(Kind::Secret, "default/s")?["spec"]["atomicSpec"], spec);
    rig.call("DELETE", base, &Value::Null)?;
    assert!(rig.tmc.names(Kind::Secret).is_empty());
    Ok(())
}
