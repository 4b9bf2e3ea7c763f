//! Proxies, with the real kubectl as the oracle for Go's rules.
//!
//! Go never looks up a name under `.onion`, and 0.0.0.0 is this machine without counting as
//! loopback. So a request that skips the proxy goes nowhere.

use fastrand::Rng;
use interlock_proxy::Rules;
use interlock_sim::Proxy;

use super::kubeconfigs::{Kit, kubeconfig, our_user};
use super::*;

const HOST: &str = "api.corp.onion";

#[test]
fn the_variables_choose_the_route_that_kubectl_takes() -> Result<()> {
    let kit = Kit::new("proxy-rules")?;
    let port = interlock_test::free_port()?;
    let exemptions = format!(
        "corp.onion .corp.onion *.corp.onion *corp.onion orp.onion API.Corp.Onion .{HOST} *.{HOST} \
         {HOST}:{port} {HOST}:1 .onion:{port} https://{HOST} 0.0.0.0 0.0.0.0:{port} 0.0.0.0:1 \
         0.0.0.0/8 10.0.0.0/8 0.0 localhost :{port} . *"
    );
    let exemptions: Vec<_> = exemptions.split(' ').collect();
    let mut random = Rng::with_seed(4);
    let mut proxied = 0;
    for (round, exemption) in exemptions.iter().cycle().take(2 * exemptions.len()).enumerate() {
        let host = if round < exemptions.len() { HOST } else { "0.0.0.0" };
        let url = format!("https://{host}:{port}");
        let proxy = Proxy::start(&[], ([127, 0, 0, 1], port).into())?;
        let list = [format!("{exemption},"), format!("other.onion, {exemption} ")];
        let address = [proxy.url(), proxy.addr().to_string(), format!("socks5://{}", proxy.addr())];
        let names = ["HTTPS_PROXY", "https_proxy"].repeat(4);
        let variables = [
            (
                *random
                    .choice(names.iter().chain(&["HTTP_PROXY", "ALL_PROXY"]).collect::<Vec<_>>())
                    .context("none")?,
                &*address[random.usize(..3)],
            ),
            (["NO_PROXY", "no_proxy"][random.usize(..2)], &*list[random.usize(..2)]),
            ("GODEBUG", "netdns=go"),
        ];
        let config = kubeconfig(json!({"server": url}), json!({"token": "unused"}));
        kit.site.ws.write("files/routed", config.to_string())?;
        kit.kubectl_user("routed", &variables)?;

        let lookup =
            |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        let ours = Rules::from_variables(lookup).proxy_for(&url.parse()?)?;
        assert_eq!(ours.is_some(), !proxy.hosts().is_empty(), "{url} with {variables:?}");
        proxied += usize::from(ours.is_some());
    }
    assert!((10..2 * exemptions.len() - 10).contains(&proxied), "{proxied} went through the proxy");
    Ok(())
}

#[test]
fn every_kind_of_proxy_leads_to_the_cluster() -> Result<()> {
    let mut kit = Kit::new("proxies")?;
    let target = ([127, 0, 0, 1], kit.site.plane.port()).into();
    let open = Proxy::start(&[HOST], target)?;
    let guarded = Proxy::start(&[HOST], target)?;
    guarded.require_login("me", "p@ss");
    let server = with(
        &kit.server(),
        json!({"server": format!("https://{HOST}"), "tls-server-name": "localhost"}),
    );
    let cases = [
        ("variable", String::new(), true),
        ("connect", format!("http://me:p%40ss@{}", guarded.addr()), true),
        ("socks", format!("socks5://{}", open.addr()), true),
        ("socks-login", format!("socks5://me:p%40ss@{}", guarded.addr()), true),
        ("wrong-login", format!("http://me:swordfish@{}", guarded.addr()), false),
    ];
    for (label, proxy, _) in &cases {
        let server = with(&server, json!({"proxy-url": proxy}));
        kit.add(label, kubeconfig(server, json!({"token": kit.token})).to_string())?;
    }
    let address = open.addr().to_string();
    let variables = [
        ("HTTPS_PROXY", &*address),
        ("NO_PROXY", "localhost,127.0.0.1,"),
        ("all_proxy", "socks5://127.0.0.1:1"),
    ];
    for (name, value) in variables {
        kit.site.ws.env(name, value);
    }
    let errors = kit.site.ws.apply_error()?;
    for (label, _, connects) in cases.iter().filter(|case| case.2) {
        assert_eq!(kit.kubectl_user(label, &variables)?.is_some(), *connects, "{label}");
        assert_eq!(our_user(&errors, label), Some(kit.robot()), "{label}: {errors}");
    }

    // A kubeconfig's own proxy holds whatever the variables say.
    kit.site.undeclare("variable")?;
    let output = kit.site.ws.env("NO_PROXY", "*").try_run(&["plan", "-json"])?;
    assert_eq!(our_user(&output.errors(), "socks"), Some(kit.robot()));
    expect_about(
        &output.warnings(),
        "wrong-login",
        &["proxy authorization required", &guarded.addr().to_string()],
    )?;
    omits(&output.text(), &["swordfish"]);
    Ok(())
}
