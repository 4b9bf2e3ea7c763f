//! Taking over pools that exist.

use super::*;

fn import(kind: &str, label: &str, id: &str) -> String {
    block("import", &format!(r#"to = {}; id = "{id}""#, address(kind, label)))
}

#[test]
fn every_type_imports_by_either_form_of_id() -> Result<()> {
    let usual = PLATFORMS.into_iter().chain([DAAS]).map(|kind| (kind, kind, ""));
    let special = [
        ("gcp", "shared", r#"vpc = "host-vpc"; shared_vpc = true; subnets = ["shared-a"]"#),
        ("scvmm", "grouped", r#"host = "hv-02"; host_group = "Branch""#),
        (
            "vsphere",
            "lone",
            r#"cluster = { datacenter = "Main DC", host = "esx-01.example.test" }"#,
        ),
    ];
    let cases = Vec::from_iter(usual.chain(special));
    let config: String =
        cases.iter().map(|(kind, label, changes)| pool(kind, label, changes)).collect();
    let (site, made) = applied(Cli::Terraform, &config)?;
    interlock_services::identity::expect_round_trip(&made)?;
    let made = made.state()?;

    for (cli, is_pair) in [(Cli::Terraform, true), (Cli::Tofu, false)] {
        let mut imports = String::new();
        for (kind, label, _) in &cases {
            let id = made.string(&address(kind, label), "id")?;
            let id = if is_pair { format!("{},{id}", connection(kind)) } else { id.to_uppercase() };
            imports += &import(kind, label, &id);
        }
        let ws = site.workspace(cli, imports + &config)?;
        mentions(&ws.apply()?.text(), &["13 imported, 0 added, 0 changed, 0 destroyed"])?;
        for address in made.addresses() {
            assert_eq!(ws.state()?.attributes(address)?, made.attributes(address)?);
        }
    }

    let id = made.string(&address("aws", "aws"), "id")?;
    let cases: [(_, _, &[&str]); 4] = [
        ("parts", "a,b,c".to_owned(), &["import ID"]),
        ("alone", id.clone(), &["There is no", r#""nutanix""#]),
        ("platform", format!("{},{id}", connection("aws")), &["of type AWS"]),
        ("elsewhere", format!("{},{id}", connection("nutanix")), &["There is no resource pool"]),
    ];
    for (label, id, phrases) in cases {
        let ws =
            site.workspace(Cli::Tofu, pool("nutanix", label, "") + &import("nutanix", label, &id))?;
        mentions(&ws.plan_error()?, phrases).context(label)?;
    }
    assert_eq!(site.writes(), 0);
    Ok(())
}
