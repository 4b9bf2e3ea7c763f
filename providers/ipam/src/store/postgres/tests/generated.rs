//! Seeded settings, each spread at random over the string, a service and the variables.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;

const CASES: u64 = 250;

type Settings = Vec<(&'static str, String)>;

pub async fn check(servers: &Servers) {
    let mut outcomes = BTreeMap::new();
    for seed in 0..CASES {
        let case = draw(servers, &mut Rng::with_seed(seed));
        let [theirs, ours] = servers.landings(&case).await;
        assert_eq!(theirs.as_ref().ok(), ours.as_ref().ok(), "{case:#?}\n{theirs:?}\n{ours:?}");
        let route = ours.as_ref().map_or("failure", |landing| landing.split('|').nth(3).unwrap());
        *outcomes.entry(route.to_owned()).or_insert(0) += 1;
    }
    assert!(outcomes.len() == 4 && outcomes.values().all(|n| *n >= CASES / 20), "{outcomes:?}");
}

fn pick(rng: &mut Rng, choices: &[&str]) -> String {
    choices[rng.usize(..choices.len())].to_owned()
}

fn variable(keyword: &str) -> String {
    match keyword {
        "dbname" => "PGDATABASE".into(),
        "connect_timeout" => "PGCONNECT_TIMEOUT".into(),
        _ => format!("PG{}", keyword.replace('_', "").to_uppercase()),
    }
}

/// Settings that mostly work, and always name a host and a port.
fn settings(servers: &Servers, rng: &mut Rng) -> Settings {
    let server = if rng.u8(..3) == 0 { &servers.plain } else { &servers.secure };
    let socket = server.socket_folder().to_str().unwrap();
    let mut host = pick(rng, &["localhost", "localhost", "127.0.0.1", socket]);
    if rng.u8(..6) == 0 {
        host = format!("{},{host}", servers.certificate("no-socket"));
    }
    let mut settings = vec![("host", host), ("port", server.port().to_string())];
    settings.push(("user", pick(rng, &USERS)));
    let modes = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
    let optional: [(_, u8, &[&str]); 9] = [
        ("dbname", 90, &DATABASES),
        ("password", 70, &[PASSWORD, PASSWORD, PASSWORD, PASSWORD, PASSWORD, "wrong"]),
        ("sslmode", 50, &modes),
        ("options", 30, &["-c search_path=a", r"--search_path=a,\ b -c geqo=off"]),
        ("channel_binding", 15, &["disable", "prefer", "require"]),
        ("target_session_attrs", 15, &["any", "primary", "read-write", "prefer-standby"]),
        ("gssencmode", 10, &["disable", "prefer"]),
        ("connect_timeout", 10, &["0", "60", "-1", "soon"]),
        ("sslnegotiation", 5, &["postgres", "direct"]),
    ];
    for (keyword, percent, values) in optional {
        if rng.u8(..100) < percent {
            settings.push((keyword, pick(rng, values)));
        }
    }
    settings
}

fn draw(servers: &Servers, rng: &mut Rng) -> Case {
    let mut case = Case::default();
    let mut in_string = Settings::new();
    let mut in_service = Settings::new();
    let has_service = rng.u8(..3) == 0;
    let decoys = settings(servers, rng);
    for (keyword, value) in settings(servers, rng) {
        // A decoy goes in a place that the true value must beat.
        let decoy = decoys.iter().find(|decoy| decoy.0 == keyword && rng.bool()).cloned();
        let mut in_variable = decoy.clone().map(|(_, decoy)| decoy);
        match rng.u8(..4) {
            0 => in_variable = Some(value),
            1 if has_service => in_service.push((keyword, value)),
            _ => {
                in_string.push((keyword, value));
                in_service.extend(decoy);
            }
        }
        case.variables.extend(in_variable.map(|value| (variable(keyword), value)));
    }
    if has_service {
        let lines: String =
            in_service.iter().map(|(k, value)| format!("  {k}={value}\n")).collect();
        let content = format!("[other]\nuser=nobody\n\n[ipam]\n# A note.\n{lines}[last]\nport=x\n");
        case.files.push((".pg_service.conf".into(), content));
        match rng.bool() {
            true => in_string.push(("service", "ipam".into())),
            false => case.variables.push(("PGSERVICE".into(), "ipam".into())),
        }
    }
    add_certificates(servers, rng, &mut case);
    case.files.push((".pgpass".into(), passfile(servers, rng)));
    rng.shuffle(&mut in_string);
    case.string = match in_string.is_empty() || rng.bool() {
        true => as_url(in_string, &decoys, rng),
        false => as_pairs(&in_string, rng),
    };
    case
}

fn add_certificates(servers: &Servers, rng: &mut Rng, case: &mut Case) {
    let content = |name| fs::read_to_string(servers.certificate(name)).unwrap();
    match rng.u8(..6) {
        0 | 1 => case.variables.push(("PGSSLROOTCERT".into(), servers.certificate("root.crt"))),
        2 => case.files.push((".postgresql/root.crt".into(), content("root.crt"))),
        3 => case.files.push((".postgresql/root.crt".into(), content("other.crt"))),
        _ => {}
    }
    if rng.bool() {
        case.files.push((".postgresql/postgresql.crt".into(), content("client.crt")));
        case.variables.push(("PGSSLKEY".into(), servers.certificate("client.key")));
    }
}

fn passfile(servers: &Servers, rng: &mut Rng) -> String {
    let port = servers.secure.port().to_string();
    let escaped = PASSWORD.replace('\\', r"\\").replace(':', r"\:");
    let socket = servers.secure.socket_folder().to_str().unwrap();
    let line = |_| {
        let fields = [
            pick(rng, &["*", "*", "localhost", "127.0.0.1", socket, r"\*", "#"]),
            pick(rng, &["*", &port]),
            pick(rng, &["*", "*", "nets", r"my\ db/é"]),
            pick(rng, &["*", "*", "ann", "me@server"]),
            pick(rng, &[&escaped, &escaped, &format!("{escaped}:more"), "wrong"]),
        ];
        fields.join(":") + &pick(rng, &["\n", "\r\n"])
    };
    (0..6).map(line).collect()
}

fn as_pairs(settings: &Settings, rng: &mut Rng) -> String {
    let pair = |(keyword, value): &(&str, String)| {
        let value = value.replace('\\', r"\\").replace('\'', r"\'");
        let value = if rng.bool() { format!("'{value}'") } else { value.replace(' ', r"\ ") };
        format!("{keyword}{}{value}{}", pick(rng, &["=", " = "]), pick(rng, &[" ", "\n\t"]))
    };
    settings.iter().map(pair).collect()
}

/// Each part goes in its own place or in the query, and then its place may hold a decoy.
fn as_url(mut query: Settings, decoys: &Settings, rng: &mut Rng) -> String {
    let mut part = |keyword| {
        let index = query.iter().position(|setting| setting.0 == keyword)?;
        let value = match rng.u8(..4) {
            0 => decoys.iter().find(|decoy| decoy.0 == keyword)?.1.clone(),
            1 => return None,
            _ => query.remove(index).1,
        };
        Some(encoded(&value))
    };
    let user = part("user").unwrap_or_default();
    let password = part("password").map(|text| format!(":{text}")).unwrap_or_default();
    let host = part("host").unwrap_or_default();
    let port = part("port").map(|text| format!(":{text}")).unwrap_or_default();
    let database = part("dbname").unwrap_or_default();
    let at = if user.is_empty() && password.is_empty() { "" } else { "@" };
    let pair = |(keyword, value): &(&str, String)| {
        format!("{keyword}={}", encoded(value).replace("%40", "@").replace("%2B", "+"))
    };
    let query = query.iter().map(pair).collect::<Vec<_>>().join("&");
    let scheme = pick(rng, &["postgres", "postgresql"]);
    format!("{scheme}://{user}{password}{at}{host}{port}/{database}?{query}")
}
