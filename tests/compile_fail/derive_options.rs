use interlock::Model;

#[derive(Model)]
struct Options {
    #[tf(replase)] //~ did you mean `replace`?
    typo: String,
    #[tf(computed)] //~ write the field's type as `Computed<T>`
    computed: String,
    #[tf(default)] //~ write `default = 3`
    no_value: i64,
    #[tf(replace = true)] //~ write `replace` alone
    needless_value: String,
    #[tf(default = 1, optional)] //~ remove `optional`
    conflict: i64,
    #[tf(block, default = 1)] //~ a block cannot have `default`
    block: i64,
    #[tf(name = "camelCase")]
    name: String, //~ only a-z, 0-9 and _
    #[tf(key)]
    first_key: String,
    #[tf(key)] //~ `first_key` is already the key
    second_key: String,
}

#[derive(Model)]
enum NotAStruct {} //~ a struct with named fields

#[derive(Model)]
struct Generic<T> { //~ cannot be generic
    value: T,
}

fn main() {}
