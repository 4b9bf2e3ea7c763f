//! The Citrix simulator, over HTTPS.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use interlock_sim::citrix::{
    CLIENT_ID, CLIENT_SECRET, CUSTOMER_ID, Citrix, JobKind, Outcome, Platform, SITE_ID, Seed,
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::client::{Answer, Client};

const POOLS: &str = "/hypervisors/c/resourcePools";

/// A cloud customer at the gateway of a site with the connection `c`.
struct Session {
    citrix: Citrix,
    client: Client,
    token: String,
}

impl Session {
    fn start(platform: Platform) -> Result<Self> {
        let citrix = Citrix::start()?;
        citrix.add_connection(platform, "c", 2);
        Ok(Self { client: Client::new(&citrix, false)?, token: citrix.access_token(3600), citrix })
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> Result<Answer> {
        let authorization = format!("CWSAuth bearer={}", self.token);
        let headers = [
            ("Authorization", &*authorization),
            ("Citrix-CustomerId", CUSTOMER_ID),
            ("Citrix-InstanceId", SITE_ID),
            ("Citrix-TransactionId", "t-1"),
            ("Content-Type", "application/json"),
        ];
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.client.send(method, path, &headers, &body)
    }

    fn call(&self, method: &str, path: &str, body: &Value) -> Result<Answer> {
        self.send(method, &format!("/cvad/manage{path}"), body)
    }

    fn get(&self, path: &str) -> Result<Answer> {
        self.call("GET", path, &Value::Null)
    }

    fn list(&self, path: &str, fresh: bool) -> Result<Vec<Value>> {
        let url = format!("/hypervisors/c/allResources?noCache={fresh}&path={}", escape(path));
        self.get(&url)?.body["Children"].as_array().cloned().context("no children")
    }

    /// Starts a job that makes a Nutanix pool, and gives the job's path.
    fn create(&self, name: &str) -> Result<String> {
        let answer = self.call("POST", &format!("{POOLS}?async=true"), &nutanix(name))?;
        let location = answer.headers.get("location").context("no job")?.to_str()?;
        Ok(location.split_once("/cvad/manage").context("another base")?.1.to_owned())
    }
}

fn escape(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

fn nutanix(name: &str) -> Value {
    json!({
        "Name": name,
        "ConnectionType": "Custom",
        "Networks": ["net-02.network", "net-01.network"],
        "Metadata": [{"Name": "team", "Value": "a"}, {"Name": "cost", "Value": "1"}],
    })
}

#[test]
fn each_sign_in_checks_its_credentials() -> Result<()> {
    let Session { citrix, client, .. } = Session::start(Platform::Nutanix)?;
    let form = |secret| {
        format!("grant_type=client_credentials&client_id={CLIENT_ID}&client_secret={secret}")
    };
    let cloud = format!("/cctrustoauth2/{CUSTOMER_ID}/tokens/clients");
    let typed = [("Content-Type", "application/x-www-form-urlencoded")];
    let answer = client.send("POST", &cloud, &typed, &form(escape(CLIENT_SECRET)))?;
    assert_eq!(answer.body["expires_in"], "3600");
    let unescaped = client.send("POST", &cloud, &typed, &form(CLIENT_SECRET.to_owned()))?;
    assert_eq!(unescaped.body["error"], "invalid_client");

    let body = json!({"ClientId": CLIENT_ID, "ClientSecret": CLIENT_SECRET}).to_string();
    let typed = [("Content-Type", "application/json")];
    let answer = client.send("POST", &format!("/{CUSTOMER_ID}/tokens/clients"), &typed, &body)?;
    assert_eq!(answer.body["ExpiresAt"], 3600);

    citrix.configure(|settings| settings.techpreview_only = true);
    let status = |path| anyhow::Ok(client.send("POST", path, &[], "")?.status);
    assert_eq!(status("/citrix/orchestration/api/tokens")?, 404);
    assert_eq!(status("/citrix/orchestration/api/techpreview/tokens")?, 401);
    assert_eq!((citrix.sign_ins(), citrix.tokens().len()), (4, 3));
    Ok(())
}

#[test]
fn a_dormant_site_wakes_and_a_token_expires() -> Result<()> {
    let s = Session::start(Platform::Nutanix)?;
    s.citrix.configure(|settings| (settings.dormant, settings.waking_polls) = (true, 1));
    assert_eq!(s.get("/me")?.status, 530);
    let url = format!("/resourceprovider/{CUSTOMER_ID}/site/activation?customerId={CUSTOMER_ID}");
    assert_eq!(s.send("POST", &url, &Value::Null)?.status, 202);
    assert_eq!(s.get("/me")?.status, 530);
    let me = s.get("/me")?;
    assert_eq!(me.body["Customers"][0]["Sites"][0]["Id"], SITE_ID);
    assert_eq!(me.headers["citrix-transactionid"], "t-1");
    s.citrix.clock().advance(3600);
    assert_eq!(s.get("/me")?.status, 401);
    Ok(())
}

#[test]
fn jobs_take_time_wait_at_gates_fail_and_cancel() -> Result<()> {
    let s = Session::start(Platform::Nutanix)?;
    s.citrix.clock().stop_at(s.citrix.clock().now());
    s.citrix.configure(|settings| settings.write_job_time = Duration::from_secs(5));
    s.citrix.script_jobs(JobKind::Create, 1, Outcome::failed("No quota."));
    let [failed, timed, cancelled] = [s.create("a")?, s.create("b")?, s.create("c")?];
    let gate = s.citrix.hold_jobs(JobKind::Create);
    let held = s.create("d")?;
    assert_eq!(s.call("POST", POOLS, &nutanix("B"))?.status, 409);
    assert_eq!(s.get(&timed)?.body["Status"], "InProgress");
    s.call("POST", &format!("{cancelled}/$cancel"), &Value::Null)?;

    s.citrix.clock().advance(5);
    let statuses: Vec<_> =
        s.citrix.jobs(JobKind::Create).iter().map(|j| j["Status"].clone()).collect();
    assert_eq!(statuses, ["Failed", "Complete", "Canceled", "InProgress"]);
    assert!(
        s.get(&failed)?.body["ErrorParameters"].to_string().contains("ErrorMessage : No quota.")
    );
    assert_eq!(s.get(&format!("{timed}/Results"))?.status, 303);
    gate.open();
    assert_eq!(s.get(&held)?.body["Status"], "Complete");
    let names: Vec<_> = s.citrix.pools().iter().map(|pool| pool["Name"].clone()).collect();
    assert_eq!(names, ["b", "d"]);
    Ok(())
}

#[test]
fn azure_paths_are_echoed_and_the_cache_can_be_stale() -> Result<()> {
    let s = Session::start(Platform::Azure)?;
    let folder = "East US.region/virtualprivatecloud.folder";
    let vnet = format!("{folder}/rg-network.resourcegroup/vnet-02.virtualprivatecloud");
    assert_eq!(s.list(folder, false)?[2]["RelativePath"], vnet);
    let doubled = format!("{folder}/{vnet}");
    assert_eq!(s.list(&doubled, false)?[0]["RelativePath"], format!("{doubled}/apps.network"));
    let by_id = vnet.replace("East US", "eastus");
    assert_eq!(s.list(&by_id, false)?[0]["RelativePath"], format!("{vnet}/apps.network"));

    s.citrix.add_stale_resource("c", &format!("{vnet}/new.network"), 1)?;
    for (fresh, count) in [(false, 3), (true, 4), (false, 4)] {
        assert_eq!(s.list(&vnet, fresh)?.len(), count);
    }
    Ok(())
}

#[test]
fn a_patch_merges_and_a_blocked_delete_fails() -> Result<()> {
    let s = Session::start(Platform::Nutanix)?;
    assert_eq!(s.call("POST", POOLS, &nutanix("a b"))?.status, 201);
    let path = format!("{POOLS}/A%20B");
    let patch = json!({"ConnectionType": "Custom", "Metadata": [{"Name": "cost", "Value": ""}]});
    assert_eq!(s.call("PATCH", &path, &patch)?.status, 204);
    let pool = s.get(&path)?.body;
    assert_eq!(pool["Metadata"], json!([{"Name": "team", "Value": "a"}]));
    assert_eq!(pool["Networks"][0]["Name"], "net-01");

    s.citrix.block_delete("a b", "Desktops", 1)?;
    assert_eq!(s.call("DELETE", &path, &Value::Null)?.status, 409);
    assert_eq!(s.get(&format!("{path}/deletePreview"))?.body["ImpactedCatalogs"]["Desktops"], 1);
    assert_eq!(s.call("DELETE", &path, &Value::Null)?.status, 204);
    assert_eq!(s.get(&path)?.status, 404);
    Ok(())
}

#[test]
fn zones_come_in_pages() -> Result<()> {
    let s = Session::start(Platform::Nutanix)?;
    let id = s.citrix.add_zone("Branch");
    let first = s.get("/Zones?limit=1")?.body;
    let token = escape(first["ContinuationToken"].as_str().context("no second page")?);
    let second = s.get(&format!("/Zones?continuationToken={token}"))?.body;
    assert_eq!(
        (&second["Items"][0]["Id"], &second["ContinuationToken"]),
        (&json!(id), &Value::Null)
    );
    Ok(())
}

/// The strings in `value`, at any depth.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn recorded_requests_find_their_paths_and_make_the_recorded_pools() -> Result<()> {
    let mut writes = 0;
    for case in fs::read_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../providers/citrix/tests/fixtures/upstream"
    ))? {
        let case = case?.path();
        if !case.join("updated").is_dir() {
            continue;
        }
        let read =
            |name: &str| anyhow::Ok(serde_json::from_slice::<Value>(&fs::read(case.join(name))?)?);
        let s = Session::start(Platform::Nutanix)?;
        s.citrix.seed(&read("objects.json")?, Seed::WithoutPools)?;
        let requests = read("requests.json")?;
        for (phase, objects) in [("create", "objects.json"), ("update", "updated/objects.json")] {
            let mut served = Vec::new();
            for request in requests[phase].as_array().context("no requests")? {
                let call = request["call"].as_str().and_then(|call| call.split_once(' '));
                let (method, path) = call.context("no call")?;
                let query = ["path", "type"].map(|name| {
                    let value = request["query"][name].as_str();
                    value.map(|value| format!("{name}={}&", escape(value))).unwrap_or_default()
                });
                let body = &request["body"];
                for field in ["Networks", "Subnets", "Storage", "TemporaryStorage"] {
                    for sent in strings(&body[field]) {
                        assert!(
                            served.iter().any(|s| s == sent),
                            "{case:?}: {sent} was not served"
                        );
                    }
                }
                let answer = s.call(method, &format!("{path}?{}", query.concat()), body)?;
                assert!(answer.status < 300, "{case:?}: {request} got {answer:?}");
                served.extend(strings(&answer.body["Children"]).into_iter().map(str::to_owned));
                writes += usize::from(method != "GET");
            }
            for recorded in read(objects)?["pools"].as_array().context("no pools")? {
                let made = s.citrix.pool(recorded["Id"].as_str().context("no id")?)?;
                assert_eq!(essence(&made), essence(recorded), "{case:?}, {phase}");
            }
        }
    }
    assert_eq!(writes, 36);
    Ok(())
}

/// Without the fields that only one side serves, and the id made up for a connection's root.
fn essence(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(essence).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| match name.as_str() {
                "FullName" | "FullRelativePath" | "IsContainer" => false,
                "Id" => value["ResourceType"] != "Connection",
                _ => true,
            });
            kept.map(|(name, field)| (name.clone(), essence(field))).collect()
        }
        other => other.clone(),
    }
}
