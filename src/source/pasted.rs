//! Slips in pasting a secret. Most sources would take the text as a key all the same, and then
//! refuse every webhook.

use super::verify::{Provisioning, Source};

const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];
const SECRET_PREFIX: &str = "whsec_";

/// How other things begin that providers show near a webhook's secret, and what each is.
const NOT_SECRETS: [(&[&str], &str); 3] = [
    (
        &[
            "sk_live_",
            "sk_test_",
            "rk_live_",
            "rk_test_",
            "pk_live_",
            "pk_test_",
            "sk-proj-",
            "xoxb-",
            "xoxp-",
            "xapp-",
            "shpat_",
            "ghp_",
            "github_pat_",
            "glpat-",
            "lin_api_",
            "pdl_live_apikey_",
            "pdl_sdbx_apikey_",
            "sq0atp-",
            "r8_",
        ],
        "an API key",
    ),
    (&["we_1", "acct_1", "ntfset_"], "the id of a webhook or an account"),
    (&["https://", "http://"], "a URL"),
];

impl Source {
    /// What is wrong with a new secret that looks like a slip. It never quotes the secret.
    pub fn slip_in(&self, secret: &str) -> Option<String> {
        if let Some(problem) = wrapping(secret) {
            return Some(problem.into());
        }
        let what = self.other_thing(secret)?;
        Some(format!("looks like {what}, not the secret that signs webhooks. {}", self.setup))
    }

    /// A secret that the user may have chosen can begin in any way.
    fn other_thing(&self, secret: &str) -> Option<&'static str> {
        let is_chosen = self.provisioning == Provisioning::Integrator || self.name == "custom";
        let signs_with_api_key = self.name == "paystack" && secret.starts_with("sk_");
        if is_chosen || signs_with_api_key {
            return None;
        }
        // Each of these has its own, short prefix.
        let is_api_key = match self.name {
            "stripe" => ["sk_", "rk_", "pk_"].iter().any(|it| secret.starts_with(it)),
            "openai" => secret.starts_with("sk-"),
            "resend" => secret.starts_with("re_"),
            "elevenlabs" | "workos" => secret.starts_with("sk_"),
            _ => false,
        };
        let begins_so = |prefixes: &[&str]| prefixes.iter().any(|it| secret.starts_with(it));
        let listed = NOT_SECRETS.iter().find(|(prefixes, _)| begins_so(prefixes));
        listed.map(|(_, what)| *what).or(is_api_key.then_some("an API key"))
    }
}

/// What was copied along with the secret, or in its place.
fn wrapping(secret: &str) -> Option<&'static str> {
    let unquoted = secret.trim_end_matches([',', ';']).trim_matches(QUOTES);
    let is_signing_secret = unquoted.starts_with(SECRET_PREFIX);
    let is_quoted =
        secret.starts_with(QUOTES) && secret.trim_end_matches([',', ';']).ends_with(QUOTES);
    Some(if has_name(secret) {
        "begins with a name. Paste only the value that follows it"
    } else if is_quoted || (is_signing_secret && unquoted != secret) {
        "has quotes or punctuation around it. Paste it without them"
    } else if is_placeholder(secret) {
        "is a variable or a placeholder. Paste the secret that it stands for"
    } else if secret.contains(['•', '…']) || secret.contains("****") || secret.ends_with("...")
    {
        "is partly hidden. Reveal it at the provider, and copy all of it"
    } else if is_signing_secret && secret.contains(|c: char| !c.is_ascii_graphic()) {
        "has a space or a hidden character in it. Copy the secret alone"
    } else {
        return None;
    })
}

/// `NAME=value` from an env file, or a label before a `whsec_` secret. Base64 has `=` only last.
fn has_name(secret: &str) -> bool {
    if let Some((label, _)) = secret.split_once(SECRET_PREFIX)
        && label.contains(['=', ':', ' '])
    {
        return true;
    }
    let Some((name, value)) = secret.split_once('=') else { return false };
    let name = name.trim_start_matches("export ").trim_end();
    is_variable(name) && !value.trim_matches('=').is_empty()
}

fn is_placeholder(secret: &str) -> bool {
    let between = |start, end| secret.strip_prefix(start)?.strip_suffix(end);
    let forms = [("${", "}"), ("$", ""), ("%", "%"), ("<", ">"), ("process.env.", "")];
    forms.into_iter().filter_map(|(start, end)| between(start, end)).any(is_variable)
}

/// Strict, since a password that someone chose can hold `=` or begin with `$`.
fn is_variable(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let is_upper_case = name.len() >= 4 && name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let names_a_secret = ["secret", "key", "token"].iter().any(|word| lower.ends_with(word));
    name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        && (is_upper_case || names_a_secret)
}
