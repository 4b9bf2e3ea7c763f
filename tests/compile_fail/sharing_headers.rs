fn renew(client: &interlock_http::Client, token: &str) {
    client.headers().insert("authorization", token.parse().unwrap()); //~ cannot borrow data in a `&` reference as mutable
}

fn main() {}
