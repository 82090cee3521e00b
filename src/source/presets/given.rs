//! The options of presets. A pinned one is built from those that name the user's account.

use std::collections::BTreeMap;

use strum::IntoStaticStr;

/// An option that a config can give beside `preset`.
#[derive(Clone, Copy, IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum Setting {
    ToleranceSeconds,
    VerifyToken,
    HeaderPrefix,
    PublicKeyEncoding,
    EndpointId,
    UserId,
    JwksUrl,
    WebhookId,
    TopicArn,
    ServiceAccount,
    Audience,
    SubscriptionId,
    BundleId,
    ClientId,
    Environment,
}

/// Options' values, by name. One that was not given is empty, and an empty pin admits nothing.
#[derive(Default)]
pub struct Given(pub BTreeMap<String, String>);

impl Given {
    pub fn text(&self, setting: Setting) -> &str {
        self.0.get(<&str>::from(setting)).map_or("", String::as_str)
    }

    /// An option that may hold several values, with commas between them.
    pub fn list(&self, setting: Setting) -> Vec<String> {
        let values = self.text(setting).split(',').map(str::trim);
        values.filter(|value| !value.is_empty()).map(str::to_owned).collect()
    }

    pub fn is_sandbox(&self) -> bool {
        self.text(Setting::Environment).eq_ignore_ascii_case("sandbox")
    }
}

/// The origin that serves an SNS topic's certificates, if `arn` names a topic.
///
/// It is made from the region, because other names between `sns.` and `.amazonaws.com` are S3
/// buckets. No region has a digit but in its last word, and every S3 name begins with `s3`.
pub fn sns_origin(arn: &str) -> Option<String> {
    let ["arn", partition, "sns", region, _account, _name] = *arn.split(':').collect::<Vec<_>>()
    else {
        return None;
    };
    let (words, number) = region.rsplit_once('-')?;
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    let domain = match partition {
        "aws" | "aws-us-gov" => "amazonaws.com",
        "aws-cn" => "amazonaws.com.cn",
        _ => return None,
    };
    let is_region = words.split('-').all(is_word) && number.bytes().all(|it| it.is_ascii_digit());
    is_region.then(|| format!("https://sns.{region}.{domain}"))
}
