use interlock::check::not_blank;
use interlock::{Choice, Model};

#[derive(Model)]
#[tf(conflicts(only))] //~ name two or more fields
struct ShortGroup {
    only: Option<String>,
}

#[derive(Model)]
#[tf(replace)] //~ on a field, not on the struct
struct Misplaced {
    name: String,
}

#[derive(Model)]
struct Blocks {
    #[tf(block)]
    endless: Vec<Blocks>, //~ write `block(depth = 2)`
    #[tf(block(most = 2))] //~ there are `max = 2`, `set` and `depth = 2`
    unknown: Vec<Leaf>,
    #[tf(block(single, max = 2))] //~ write `block`, `block(single)` or
    counted: Option<Leaf>,
    #[tf(block(set, depth = 2))] //~ write the type as `Set<M>`
    recursive_set: Option<Leaf>,
    #[tf(api)] //~ write `api = "repoURL"`
    member: String,
}

#[derive(Model)] //~ `each` is for lists, sets and maps
struct Leaf {
    #[tf(each = not_blank)]
    name: String,
}

#[derive(Choice)]
struct NotAnEnum {} //~ a choice is an enum

#[derive(Choice)]
enum Holding {
    Text(String), //~ whose variants hold nothing
}

#[derive(Choice)]
enum Renamed {
    #[tf(api = "A")] //~ a variant takes only `name = "text"`
    First,
}

fn main() {}
