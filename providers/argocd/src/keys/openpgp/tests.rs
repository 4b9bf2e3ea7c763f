use super::*;

/// Keys that GnuPG made, each with the algorithm and the fingerprint that it printed.
const KEYS: [(&str, &str, &str); 3] = [
    (include_str!("rsa2048.asc"), "rsa2048", "68F88DC43448288CAC7287C79EFC5EB1FFF6168A"),
    (include_str!("ed25519.asc"), "ed25519", "EFC5A67FDB561A66407BB9D1311AEA989F3D0B95"),
    (include_str!("nistp384.asc"), "nistp384", "BC881D5E614CE0B77225766FF42373A00E5C71CE"),
];

fn armor(bytes: &[u8]) -> String {
    format!("{BEGIN}\n\n{}\n-----END PGP PUBLIC KEY BLOCK-----", STANDARD.encode(bytes))
}

#[test]
fn keys_are_named_as_gnupg_names_them_however_they_were_saved() {
    for (armored, algorithm, fingerprint) in KEYS {
        let indented = armored.replace('\n', "\r\n  ");
        let commented = armored.replacen("-----\n", "-----\nComment: a robot\n", 1);
        for text in [armored, &format!("\u{feff}{indented}"), &commented] {
            let key = parse(text).unwrap();
            assert_eq!((&*key.algorithm, &*key.fingerprint), (algorithm, fingerprint));
            assert_eq!(key.id, fingerprint[24..]);
            assert_eq!(key.owner, format!("Robot {algorithm} <robot@example.com>"));
            assert_eq!(key.content, parse(armored).unwrap().content);
        }
    }
}

#[test]
fn several_keys_are_refused_in_one_block_or_two() {
    let [first, second] = [KEYS[0].0, KEYS[1].0];
    let joined = armor(&[dearmor(first).unwrap(), dearmor(second).unwrap()].concat());
    for text in [joined, [first, second].concat()] {
        assert!(parse(&text).unwrap_err().summary().contains("found 2"));
    }
}

#[test]
fn a_damaged_key_is_refused_or_still_has_an_id() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut refusals = 0;
    for _ in 0..3000 {
        let mut bytes = dearmor(KEYS[random.usize(..KEYS.len())].0).unwrap();
        bytes[random.usize(..16)] = random.u8(..);
        if random.bool() {
            bytes.truncate(random.usize(..bytes.len()));
        }
        match parse(&armor(&bytes)) {
            Ok(key) => assert_eq!(key.id.len(), 16),
            Err(_) => refusals += 1,
        }
    }
    assert!((1000..3000).contains(&refusals), "{refusals}");
}
