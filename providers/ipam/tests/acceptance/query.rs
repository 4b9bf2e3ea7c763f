//! `terraform query`.

use interlock_test::hcl::list;

use super::addresses::address;
use super::*;

#[test]
fn every_block_is_listed_and_its_generated_configuration_imports_unchanged() -> Result<()> {
    let config = pool("10.0.0.0/16")
        + &allocation("a", r#"cidr = "10.0.4.0/22""#)
        + &allocation_from("ipam_allocation.a.id", "inner", "size = 24")
        + &address("host", "");
    let (_made, store) = applied(Cli::Terraform, config)?;
    let ws = neighbour(Cli::Terraform, &store, "")?;
    let inner = ws.query(list("ipam_allocation", r#"pool_id = "10.0.4.0/22""#))?;
    assert_eq!(inner, ["ipam_allocation: 10.0.4.0/24"]);

    let lists = ["ipam_pool", "ipam_allocation", "ipam_address"].map(|kind| list(kind, ""));
    ws.expect_generated_imports(lists.concat(), 4)
}
