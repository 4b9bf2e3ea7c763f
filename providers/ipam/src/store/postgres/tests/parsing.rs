//! Settings that are resolved and not dialled.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn resolve(string: &str) -> interlock::Result<Address> {
    Address::resolve(&Secret::new(string), &Environment::default())
}

#[test]
fn what_is_left_out_takes_libpqs_defaults() {
    let names = [
        // The setting is masked in every message, so the name must not contain it.
        ("postgres://me@db", "me@db:5432/me"),
        ("postgres://me@[::1],db:6543/nets", "postgres://me@[::1]:5432,db:6543/nets"),
        ("user=me host=a,b port=7", "postgres://me@a:7,b:7/me"),
        ("user=me host=@abstract", "postgres://me@@abstract:5432/me"),
        ("user=me port=7", "postgres://me@/var/run/postgresql:7/me"),
    ];
    for (string, name) in names {
        assert_eq!(resolve(string).unwrap().name, name);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_password_is_read_whole_and_never_shown(head in "[ -~é]{0,12}", tail in "[@/?&=: ,'a1]{0,4}") {
        let password = format!("{head}{tail}hunter2{tail}");
        let address = resolve(&format!("postgres://me:{}@db:6543/nets", encoded(&password))).unwrap();
        prop_assert_eq!(address.config.get_password(), Some(password.as_bytes()));
        prop_assert_eq!(address.name, "postgres://me@db:6543/nets");
        let unescaped = [
            format!("postgres://me:{password}@db:6543/nets?sslmode=require"),
            format!("postgres://db/nets?password={password}"),
            format!("postgres://db?password={password}"),
            format!("host=db password={password}"),
        ];
        for string in unescaped {
            let shown = resolve(&string).map_or_else(|error| format!("{error:?}"), |address| address.name);
            prop_assert!(!shown.contains("hunter2"), "{} shows {}", string, shown);
        }
    }
}
