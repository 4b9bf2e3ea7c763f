use interlock::Model;

#[derive(Model)]
struct Unsupported {
    path: std::path::PathBuf, //~ only: use String, Secret, bool
    wrapped: Option<char>,    //~ only: use String, Secret, bool
    other: Option<String>,
}

fn main() {}
