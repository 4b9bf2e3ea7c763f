//! The generators that ask a code host for its repositories or pull requests.

use interlock::Model;

use super::generators::Polling;

#[derive(Clone, Model)]
#[tf(exactly_one_of(
    github,
    gitlab,
    gitea,
    bitbucket_cloud,
    bitbucket_server,
    azure_devops,
    aws_code_commit
))]
pub struct Repositories {
    /// A GitHub organization.
    #[tf(block)]
    github: Option<GitHubOrganization>,
    /// A GitLab group.
    #[tf(block)]
    gitlab: Option<GitLabGroup>,
    /// A Gitea user or organization.
    #[tf(block)]
    gitea: Option<GiteaOwner>,
    /// A Bitbucket Cloud workspace.
    #[tf(block, api = "bitbucket")]
    bitbucket_cloud: Option<BitbucketWorkspace>,
    /// A Bitbucket Server project.
    #[tf(block)]
    bitbucket_server: Option<BitbucketProject>,
    /// An Azure DevOps project.
    #[tf(block, api = "azureDevOps")]
    azure_devops: Option<AzureProject>,
    /// An AWS CodeCommit account.
    #[tf(block, exact, since = "2.8")]
    aws_code_commit: Option<CodeCommit>,
    /// The protocol of the generated URLs: `ssh` or `https`.
    clone_protocol: Option<String>,
    /// Keeps the repositories that pass any of these.
    #[tf(block, api = "filters")]
    filter: Vec<RepositoryFilter>,
    #[tf(flatten)]
    polling: Polling,
}

#[derive(Clone, Model)]
struct RepositoryFilter {
    /// A regular expression for the repository's name.
    repository_match: Option<String>,
    /// A regular expression for the branch.
    branch_match: Option<String>,
    /// A regular expression for one of its labels.
    label_match: Option<String>,
    /// Paths that it must have.
    paths_exist: Option<Vec<String>>,
    /// Paths that it must not have.
    paths_do_not_exist: Option<Vec<String>>,
}

#[derive(Clone, Model)]
struct GitHubOrganization {
    /// The organization.
    organization: String,
    /// Take every branch, and not only the default one.
    all_branches: Option<bool>,
    /// Leave out archived repositories.
    #[tf(since = "3.5")]
    exclude_archived_repos: Option<bool>,
    #[tf(flatten)]
    access: GitHub,
}

#[derive(Clone, Model)]
struct GitHub {
    /// The address of the API, if it is not the public one.
    api: Option<String>,
    /// The access token.
    #[tf(block)]
    token_ref: Option<SecretKey>,
    /// A Secret with the credentials of a GitHub App.
    app_secret_name: Option<String>,
}

#[derive(Clone, Model)]
struct GitLabGroup {
    /// The group's id or path.
    group: String,
    /// Search its subgroups too.
    include_subgroups: Option<bool>,
    /// Search projects that are shared with it too, which is the default.
    #[tf(exact, since = "2.9")]
    include_shared_projects: Option<bool>,
    /// Take archived projects too.
    #[tf(since = "3.5")]
    include_archived_repos: Option<bool>,
    /// The topic that a project must have.
    #[tf(since = "2.9")]
    topic: Option<String>,
    /// Take every branch, and not only the default one.
    all_branches: Option<bool>,
    #[tf(flatten)]
    access: GitLab,
}

#[derive(Clone, Model)]
struct GitLab {
    /// The address of the API, if it is not the public one.
    api: Option<String>,
    /// The access token.
    #[tf(block)]
    token_ref: Option<SecretKey>,
    /// The certificates to trust.
    #[tf(block, since = "2.13")]
    ca_ref: Option<ConfigMapKey>,
    /// Accept any server certificate.
    insecure: Option<bool>,
}

#[derive(Clone, Model)]
struct GiteaOwner {
    /// The user or organization.
    owner: String,
    /// The address of the API.
    #[tf(always_sent)]
    api: Option<String>,
    /// The access token.
    #[tf(block)]
    token_ref: Option<SecretKey>,
    /// Accept any server certificate.
    insecure: Option<bool>,
    /// Take every branch, and not only the default one.
    all_branches: Option<bool>,
    /// Leave out archived repositories.
    #[tf(since = "3.5")]
    exclude_archived_repos: Option<bool>,
}

#[derive(Clone, Model)]
struct BitbucketWorkspace {
    /// The workspace.
    owner: String,
    /// The user to sign in as.
    user: String,
    /// That user's app password.
    #[tf(block)]
    app_password_ref: Option<SecretKey>,
    /// Take every branch, and not only the default one.
    all_branches: Option<bool>,
}

#[derive(Clone, Model)]
struct BitbucketProject {
    /// Take every branch, and not only the default one.
    all_branches: Option<bool>,
    #[tf(flatten)]
    access: BitbucketServer,
}

#[derive(Clone, Model)]
struct BitbucketServer {
    /// The project.
    project: String,
    /// The address of the API.
    api: String,
    /// A user and a password.
    #[tf(block)]
    basic_auth: Option<BasicAuth>,
    /// An access token instead.
    #[tf(block, since = "2.13")]
    bearer_token: Option<BearerToken>,
    /// The certificates to trust.
    #[tf(block, since = "2.13")]
    ca_ref: Option<ConfigMapKey>,
    /// Accept any server certificate.
    #[tf(since = "2.13")]
    insecure: Option<bool>,
}

#[derive(Clone, Model)]
struct AzureProject {
    /// The organization.
    organization: String,
    /// The project.
    team_project: String,
    /// The address of the API, if it is not the public one.
    api: Option<String>,
    /// A personal access token.
    #[tf(block)]
    access_token_ref: Option<SecretKey>,
    /// Take every branch, and not only the default one.
    all_branches: Option<bool>,
}

#[derive(Clone, Model)]
struct CodeCommit {
    /// The region, if not the controller's.
    region: Option<String>,
    /// The ARN of a role to assume.
    role: Option<String>,
    /// The tags that a repository must have.
    #[tf(block, api = "tagFilters")]
    tag_filter: Vec<TagFilter>,
    /// Take every branch, and not only the default one.
    all_branches: Option<bool>,
}

#[derive(Clone, Model)]
struct TagFilter {
    /// The tag's key.
    key: String,
    /// Its value. Without one, any will do.
    value: Option<String>,
}

#[derive(Clone, Model)]
#[tf(exactly_one_of(github, gitlab, gitea, bitbucket_cloud, bitbucket_server, azure_devops))]
pub struct PullRequests {
    /// A GitHub repository.
    #[tf(block)]
    github: Option<GitHubRepository>,
    /// A GitLab project.
    #[tf(block)]
    gitlab: Option<GitLabProject>,
    /// A Gitea repository.
    #[tf(block)]
    gitea: Option<GiteaRepository>,
    /// A Bitbucket Cloud repository.
    #[tf(block, api = "bitbucket", since = "2.8")]
    bitbucket_cloud: Option<BitbucketCloudRepository>,
    /// A Bitbucket Server repository.
    #[tf(block)]
    bitbucket_server: Option<BitbucketRepository>,
    /// An Azure DevOps repository.
    #[tf(block, api = "azuredevops", since = "2.8")]
    azure_devops: Option<AzureRepository>,
    /// Take a missing repository for one without pull requests.
    #[tf(since = "3.2")]
    continue_on_repo_not_found_error: Option<bool>,
    /// Keeps the pull requests that pass any of these.
    #[tf(block, api = "filters")]
    filter: Vec<PullRequestFilter>,
    #[tf(flatten)]
    polling: Polling,
}

#[derive(Clone, Model)]
struct PullRequestFilter {
    /// A regular expression for the source branch.
    branch_match: Option<String>,
    /// A regular expression for the target branch.
    #[tf(since = "2.8")]
    target_branch_match: Option<String>,
    /// A regular expression for the title.
    #[tf(since = "3.2")]
    title_match: Option<String>,
}

#[derive(Clone, Model)]
struct Owned {
    /// The repository's owner.
    owner: String,
    /// Its name.
    repo: String,
}

#[derive(Clone, Model)]
struct GitHubRepository {
    /// The labels that a pull request must have.
    labels: Option<Vec<String>>,
    #[tf(flatten)]
    repository: Owned,
    #[tf(flatten)]
    access: GitHub,
}

#[derive(Clone, Model)]
struct GitLabProject {
    /// The project's id.
    project: String,
    /// `opened`, `closed`, `merged` or `locked`. Without one, any will do.
    pull_request_state: Option<String>,
    /// The labels that a pull request must have.
    labels: Option<Vec<String>>,
    #[tf(flatten)]
    access: GitLab,
}

#[derive(Clone, Model)]
struct GiteaRepository {
    /// The address of the API.
    api: String,
    /// The access token.
    #[tf(block)]
    token_ref: Option<SecretKey>,
    /// Accept any server certificate.
    insecure: Option<bool>,
    /// The labels that a pull request must have.
    #[tf(since = "3.1")]
    labels: Option<Vec<String>>,
    #[tf(flatten)]
    repository: Owned,
}

#[derive(Clone, Model)]
struct BitbucketCloudRepository {
    /// The address of the API, if it is not the public one.
    api: Option<String>,
    /// A user and an app password.
    #[tf(block)]
    basic_auth: Option<BasicAuth>,
    /// An access token instead.
    #[tf(block)]
    bearer_token: Option<BearerToken>,
    #[tf(flatten)]
    repository: Owned,
}

#[derive(Clone, Model)]
struct BitbucketRepository {
    /// The repository.
    repo: String,
    #[tf(flatten)]
    access: BitbucketServer,
}

#[derive(Clone, Model)]
struct AzureRepository {
    /// The organization.
    organization: String,
    /// The project.
    project: String,
    /// The repository.
    repo: String,
    /// The address of the API, if it is not the public one.
    api: Option<String>,
    /// The access token.
    #[tf(block)]
    token_ref: Option<SecretKey>,
    /// The labels that a pull request must have.
    labels: Option<Vec<String>>,
}

#[derive(Clone, Model)]
struct BasicAuth {
    /// The user.
    #[tf(always_sent)]
    username: Option<String>,
    /// The password.
    #[tf(block)]
    password_ref: Option<SecretKey>,
}

#[derive(Clone, Model)]
struct BearerToken {
    /// The token.
    #[tf(block)]
    token_ref: SecretKey,
}

#[derive(Clone, Model)]
struct SecretKey {
    /// A Secret in the set's namespace.
    secret_name: String,
    /// The key in it.
    key: String,
}

#[derive(Clone, Model)]
struct ConfigMapKey {
    /// A ConfigMap in the set's namespace.
    config_map_name: String,
    /// The key in it.
    key: String,
}
