//! Seeded noise for each parser. None may panic, and the noise must get past the first check.

use fastrand::Rng;
use interlock_goyaml::{Budget, read_v2};

use super::Memory;
use crate::base::label_selector::LabelSelector;
use crate::base::pattern::Pattern;
use crate::nodes::field_path::{at, locate, search, split};
use crate::nodes::tree::Kind;

const POD: &str = r#"{apiVersion: v1, kind: Pod, metadata: {name: p, finalizers: [a, b]},
  spec: {containers: [{name: a, ports: [{containerPort: 1}], args: [x]}], a: '{"a": 1}', n: ~}}"#;

/// Up to `most` of the `words`, which are written with `¦` between them.
fn noise(rng: &mut Rng, words: &str, most: usize) -> String {
    let words: Vec<_> = words.split('¦').collect();
    (0..rng.usize(1..=most)).map(|_| words[rng.usize(..words.len())]).collect()
}

fn tree(rng: &mut Rng, keys: &str, depth: usize) -> String {
    let (shape, count) = (if depth == 0 { 0 } else { rng.u8(..4) }, rng.usize(..4));
    if shape == 0 {
        return noise(rng, "a¦b¦p¦1¦-1¦~¦''¦true¦delete¦replace¦é¦'/'¦'*'¦spec.a¦Pod¦1e99", 1);
    }
    let part = |_| {
        let key = if shape == 1 { String::new() } else { noise(rng, keys, 1) + ": " };
        key + &tree(rng, keys, depth - 1)
    };
    let parts = (0..count).map(part).collect::<Vec<_>>().join(", ");
    if shape == 1 { format!("[{parts}]") } else { format!("{{{parts}}}") }
}

fn fuzz(accepts: impl Fn(&mut Rng) -> bool) {
    let accepted = (0..2000).filter(|&seed| accepts(&mut Rng::with_seed(seed))).count();
    assert!((40..2000).contains(&accepted), "{accepted} of 2000 inputs were accepted");
}

fn builds(fields: &str, file: impl AsRef<[u8]>) -> bool {
    let files = Memory::with(&[("/a/", &format!("resources: [pod]\n{fields}")), ("/a/pod", POD)]);
    files.write("/a/file", file);
    files.build("/a").is_ok()
}

#[test]
fn field_paths() {
    fuzz(|rng| {
        let words =
            "spec.¦containers.¦a¦n.¦.¦.¦[¦]¦=¦\\¦*¦0¦-¦[name=a]¦[=x]¦é¦99999999999999999999";
        let (mut pod, path) = (read_v2(POD.as_bytes()).unwrap(), noise(rng, words, 7));
        let path = split(&path).unwrap();
        if let Ok(Some(address)) = locate(&pod, &path) {
            assert!(at(&pod, &address).is_some(), "{path:?}");
        }
        let found = search(&mut pod, &path, rng.bool().then_some(Kind::Scalar), &Budget::default());
        for address in found.iter().flatten().flatten() {
            assert!(at(&pod, address).is_some(), "{path:?}");
        }
        found.is_ok()
    });
}

#[test]
fn label_selectors() {
    let labels = read_v2(b"{a: b, b: '1'}").unwrap();
    fuzz(|rng| {
        let text = noise(rng, "a¦b¦1¦ ¦ in ¦ notin ¦(¦)¦,¦=¦!¦<¦>¦/¦.¦é¦\0", 7);
        LabelSelector::parse(&text).map(|selector| selector.matches(Some(&labels))).is_ok()
    });
}

#[test]
fn patterns() {
    fuzz(|rng| {
        let text = noise(rng, "a¦.¦\\¦\\Q¦\\E¦{¦}¦{2}¦1¦,¦[¦]¦[:alpha:]¦^¦&&¦(¦)¦?¦*¦|¦-¦é¦d", 8);
        Pattern::new(&text).map(|pattern| pattern.matches("aé1")).is_ok()
    });
}

#[test]
fn json_patches() {
    fuzz(|rng| {
        let words =
            "/spec¦/spec/containers¦/0¦/-¦/-1¦/-9223372036854775808¦/a¦/n¦/¦~¦~1¦é¦/metadata";
        let operation = |_| {
            let op = noise(rng, "add¦remove¦replace¦copy¦move¦test¦~", 1);
            let (path, from) = (noise(rng, words, 3), noise(rng, words, 3));
            let value = tree(rng, "a¦name¦annotations", 2);
            format!("- {{op: {op}, path: '{path}', from: '{from}', value: {value}}}\n")
        };
        let patch: String = (0..2).map(operation).collect();
        builds("patches: [{path: file, target: {kind: Pod}}]", patch)
    });
}

#[test]
fn kustomization_fields() {
    fuzz(|rng| {
        let fields = "labels¦images¦replicas¦vars¦replacements¦patches¦configMapGenerator¦\
                      sortOptions¦commonLabels¦generatorOptions¦transformers¦openapi¦namespace";
        let keys = "name¦pairs¦fields¦path¦count¦source¦targets¦select¦literals¦options¦objref";
        builds(&format!("{}: {}", noise(rng, fields, 1), tree(rng, keys, 4)), "")
    });
}

#[test]
fn env_files() {
    fuzz(|rng| {
        let mut file = noise(rng, "A¦B¦=¦\n¦\r¦#¦ ¦\t¦\u{feff}¦é¦\"¦\0", 12).into_bytes();
        file.truncate(rng.usize(..20));
        builds("configMapGenerator: [{name: g, envs: [file]}]", file)
    });
}

#[test]
fn merge_patches() {
    fuzz(|rng| {
        let keys = "name¦name¦ports¦containerPort¦protocol¦$patch¦env¦args";
        let [own, one, two] = [1, 3, 3].map(|depth| tree(rng, keys, depth));
        let spec = format!("{{containers: [{{name: a, ports: [{one}]}}, {two}]}}");
        let patch =
            format!("{{kind: Pod, metadata: {{name: p, finalizers: [{own}]}}, spec: {spec}}}");
        builds("patches: [{path: file, target: {}}, {path: file, target: {}}]", patch)
    });
}

#[test]
fn vars() {
    fuzz(|rng| {
        let path = noise(rng, "kind¦spec.a¦spec.containers¦[0]¦[¦]¦.¦name", 2);
        let text = noise(rng, "$¦(¦)¦V¦$(V)¦$(¦é¦$$", 8);
        let fields = format!(
            "commonAnnotations: {{a: '{text}'}}\nvars: [{{name: V, fieldref: {{fieldPath: \
             '{path}'}}, objref: {{apiVersion: v1, kind: Pod, name: p}}}}]"
        );
        builds(&fields, "")
    });
}
