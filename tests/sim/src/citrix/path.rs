//! Resource paths: relative or from `XDHyp:`, with `/` and `\` mixed and `` `/ `` within a name.

/// A path as it was sent. Segments keep their escapes.
pub struct Path {
    /// The connection that it names, if it is absolute.
    pub connection: Option<String>,
    /// Azure's redundant start: all before the last `.region`. The service echoes it.
    pub prefix: Vec<String>,
    /// The part that addresses a resource.
    pub segments: Vec<String>,
}

impl Path {
    pub fn parse(path: &str) -> Self {
        let mut all = split(path);
        let rooted = all.len() >= 3 && all[0].eq_ignore_ascii_case("XDHyp:");
        let connection = if rooted { all.drain(..3).next_back() } else { None };
        let region = all.iter().rposition(|s| suffix(s).eq_ignore_ascii_case("region"));
        // A GCP region follows its project, which is no repetition.
        let repeated = region.filter(|_| suffix(&all[0]).eq_ignore_ascii_case("region"));
        let segments = all.split_off(repeated.unwrap_or(0));
        Self { connection, prefix: all, segments }
    }
}

fn split(path: &str) -> Vec<String> {
    let (mut segments, mut current, mut escaped) = (Vec::new(), String::new(), false);
    for c in path.chars() {
        if matches!(c, '/' | '\\') && !escaped {
            segments.push(std::mem::take(&mut current));
        } else {
            current.push(c);
        }
        escaped = c == '`' && !escaped;
    }
    segments.push(current);
    segments.retain(|segment| !segment.is_empty());
    segments
}

/// The `cluster` of `Gold.cluster`.
pub fn suffix(segment: &str) -> &str {
    segment.rsplit_once('.').map_or("", |(_, suffix)| suffix)
}

/// The `Gold` of `Gold.cluster`, without escapes.
pub fn stem(segment: &str) -> String {
    segment.rsplit_once('.').map_or(segment, |(stem, _)| stem).replace("`/", "/")
}
