fn main() {
    let secret = interlock::Secret::new("token");
    println!("{secret}"); //~ doesn't implement `std::fmt::Display`
    let _ = serde_json::to_string(&secret); //~ `Secret: serde::Serialize` is not satisfied
}
