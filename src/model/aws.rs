//! What a call to AWS is signed with.

/// An IAM identity, and the region in which it makes its calls. It has no `Debug`.
pub struct AwsAccess {
    /// Such as `us-east-1`.
    pub region: String,
    /// Names the key.
    pub access_key_id: String,
    /// Signs each call.
    pub secret_access_key: String,
    /// Temporary credentials have one.
    pub session_token: Option<String>,
}

/// Whether this could name a region, and so is safe in a host name and a signature's scope.
pub fn is_region(text: &str) -> bool {
    text.contains('-') && text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
}

/// The public endpoint of Step Functions in a region.
pub fn step_functions_url(region: &str) -> String {
    let domain = match region.split('-').next() {
        Some("cn") => "amazonaws.com.cn",
        Some("eusc") => "amazonaws.eu",
        _ => "amazonaws.com",
    };
    format!("https://states.{region}.{domain}")
}
