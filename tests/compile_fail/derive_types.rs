use interlock::Model;

#[derive(Model)]
struct Types {
    #[tf(stable)]
    id: String, //~ write `Computed<T>` if the provider gives the value
    #[tf(env = "TOKEN")]
    token: String, //~ write `Maybe<T>`, or give it a `default`
    #[tf(default = true)] //~ expected `i64`, found `bool`
    workers: i64,
}

#[derive(Model)]
struct Unsupported {
    #[tf(block)]
    rule: String, //~ write M (exactly one), Option<M>
    path: std::path::PathBuf, //~ use String, Secret, bool
}

fn main() {}
