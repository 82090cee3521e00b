//! Every fixed bound, with its reason. Bounds that an operator can change are in `settings`.

/// A second.
pub const SECOND_MS: i64 = 1_000;
/// A minute.
pub const MINUTE_MS: i64 = 60 * SECOND_MS;
/// An hour.
pub const HOUR_MS: i64 = 60 * MINUTE_MS;
/// A day.
pub const DAY_MS: i64 = 24 * HOUR_MS;
/// A kibibyte.
pub const KIB: usize = 1_024;
/// A mebibyte.
pub const MIB: usize = 1_024 * KIB;

// Ingest

/// A webhook's body, as sent and once inflated. A few copies must fit in a 128 MB isolate.
pub const BODY_BYTES: usize = 5 * MIB;
/// Nesting in an event. Far past real payloads, and within what receivers' parsers take.
pub const EVENT_DEPTH: usize = 128;
/// Elements in one provider batch. A description of each is in memory until all are stored.
pub const BATCH_ELEMENTS: usize = 10_000;
/// Duplicates known by the provider's event id, unless its preset retries for longer.
pub const DEDUPE_BY_ID_MS: i64 = 7 * DAY_MS;
/// Duplicates known by their body alone, which a later, distinct event could share.
pub const DEDUPE_BY_BODY_MS: i64 = 6 * HOUR_MS;
/// With no dedupe window, how long a message that the edge repeats is known: far past its retries.
pub const REPEATED_MESSAGE_MS: i64 = 5 * MINUTE_MS;
/// The least rate at which requests that resume a waiter are taken past an endpoint's rate limit.
pub const RESUMES_PAST_RATE_PER_SECOND: i64 = 1_000;
/// Deliveries stored from one waiter's own URL after it has ended. They use no rate.
pub const LATE_DELIVERIES: i64 = 10;
/// A request's events as JSON text, which escapes and repeated envelopes make larger than the body.
pub const EVENT_BYTES: usize = 14 * MIB;
/// Fields in a form. Twilio's are sorted before they are verified.
pub const FORM_FIELDS: usize = 10_000;
/// An unsigned ping or offer, which is parsed for anyone who sends one.
pub const UNSIGNED_HANDSHAKE_BYTES: usize = KIB;
/// Handshakes that one endpoint answers. Some are unsigned, and an offered secret writes a row.
pub const HANDSHAKES_PER_SECOND: i64 = 50;
/// A provider's event id as it is shown. Duplicates are told by all of it.
pub const EXTERNAL_ID_BYTES: usize = 256;
/// Signatures compared with one MAC. DocuSign sends one for each of up to 100 keys.
pub const SIGNATURE_CANDIDATES: usize = 128;
/// Signatures tried with a public key, each of which may hash the whole body.
pub const PUBLIC_KEY_SIGNATURES: usize = 4;
/// Keys taken from a provider's published set. A forged request is tried with each.
pub const KEY_SET_KEYS: usize = 16;
/// The id of a key, or the file name of a certificate, that a request asks us to fetch.
pub const KEY_NAME_BYTES: usize = 128;
/// A token's header, which is parsed for anyone. Apple's holds three certificates in 4 KiB.
pub const TOKEN_HEADER_BYTES: usize = 16 * KIB;
/// Entries in each list of a custom source, such as its claims, pins and handshakes.
pub const SOURCE_LIST_ENTRIES: usize = 16;
/// The shortest `verifyToken` that is all that ties a request to one account.
pub const URL_TOKEN_CHARS: usize = 16;
/// Alternatives to one header in a custom source.
pub const SPARE_HEADERS: usize = 4;
/// Texts and placeholders in a custom signing template. Each field of the body costs a scan.
pub const SIGNED_PARTS: usize = 64;

// Paths and filters

/// One path. Every live shape's paths are read on every delivery.
pub const PATH_BYTES: usize = 512;
/// Dots in one key of an event. Each is one more look-up for a path that finds nothing.
pub const KEY_DOTS: usize = 15;
/// Strings within strings that a path goes into, as when a topic's message is wrapped by a queue's.
/// Each is a copy.
pub const STRING_LAYERS: usize = 3;
/// Elements and attributes in XML that paths read: as many as the largest body has at 20 bytes each.
pub const XML_NODES: usize = 250_000;
/// A number in plain decimal form, so that `1e999999999` costs nothing.
pub const NUMBER_DIGITS: usize = 400;
/// A filter's text. It runs inside the delivery's transaction, so its size is bounded three ways.
pub const FILTER_BYTES: usize = 8 * KIB;
/// Comparisons in one filter.
pub const FILTER_CLAUSES: usize = 50;
/// Nesting in one filter.
pub const FILTER_DEPTH: usize = 16;

// The API

/// A request's body, with room for an endpoint that has every subscriber's filter at its limit.
pub const API_BODY_BYTES: usize = 256 * KIB;
/// A test event of the largest size, escaped into a JSON string.
pub const SIGN_BODY_BYTES: usize = 12 * MIB;
/// The least length of a `HOOKWAIT_` secret, against ones that could be guessed.
pub const KEY_CHARS: usize = 32;
/// Items in a page of a list, unless the caller says.
pub const PAGE_DEFAULT: usize = 25;
/// The most items that a caller can ask for in one page.
pub const PAGE_MAX: usize = 100;
/// Waiters, callbacks and replays that a delivery names, of each.
pub const DELIVERY_LINKS: usize = 100;
/// Up to this many endpoints are all asked for their figures and their records. With more, each
/// reports to the registry.
pub const FEW_ENDPOINTS: usize = 100;
/// Endpoints that a list asks at once, each for a whole page.
pub const MERGED_ENDPOINTS: usize = 200;
/// Endpoints that a list's cursor names, which must fit in a URL.
pub const REMEMBERED_ENDPOINTS: usize = 50;
/// Of the endpoints that have changed since they reported, those that a count asks afresh.
pub const REFRESHED_SUMMARIES: usize = 30;
/// Endpoints that have series of their own in one scrape: a megabyte or two of text.
pub const NAMED_IN_METRICS: usize = 1_000;
/// How long a request that has stored a record waits for the registry to hear of it.
pub const ANNOUNCEMENT_WAIT_MS: i64 = 250;
/// Endpoints that one request asks. Each takes one of its 1,000 subrequests to objects.
pub const ENDPOINTS_PER_REQUEST: usize = 500;
/// Calls to objects from one request, of the 1,000 that are allowed. Retries take the rest.
pub const CALLS_PER_REQUEST: usize = 900;
/// How long a poll is held. Proxies tend to cut a silent connection soon after a minute.
pub const LONG_POLL_MS: i64 = MINUTE_MS;
/// Long polls held by one isolate. A poll counts at the edge and again at its object, and those
/// can be in the same one. Past it a poll is answered at once and the client asks again.
pub const LONG_POLLS: usize = 10_000;

// Keys

/// Endpoints that one key names. For more, give them a tenant.
pub const KEY_ENDPOINTS: usize = 100;
/// How long the registry's word on a key serves new requests.
pub const KEY_FRESH_MS: i64 = 4 * SECOND_MS;
/// How long it serves a request that is under way: short of the 10 s that a deletion may take.
pub const KEY_TRUSTED_MS: i64 = 9 * SECOND_MS;
/// Keys that one isolate remembers.
pub const CACHED_KEYS: usize = 1_000;

// Endpoints. The whole definition is one row, and a row holds 2 MB.

/// A declared id, a subscriber's id or a tag.
pub const NAME_CHARS: usize = 128;
/// `tenantId` and `externalRef`, which are copied into every delivery, as `metadata` is.
pub const REFERENCE_CHARS: usize = 256;
/// An endpoint's `metadata`, as JSON.
pub const METADATA_BYTES: usize = 4 * KIB;
/// Subscribers of one endpoint. Each one's filter runs on every delivery.
pub const SUBSCRIBERS: usize = 25;
/// An endpoint's secret, with room for an RSA public key in PEM.
pub const SECRET_CHARS: usize = 4_096;
/// Secrets that verify at once. A forgery is checked against each.
pub const SECRETS: usize = 5;
/// The longest that a replaced secret goes on verifying.
pub const SECRET_OVERLAP_MS: i64 = 7 * DAY_MS;
/// The longest `dedupeWindow`. A key takes storage for all of it, even once its delivery is gone.
pub const DEDUPE_WINDOW_MS: i64 = 90 * DAY_MS;
/// Partitions of one endpoint. A change, a count and a list each call them all, in one request.
pub const PARTITIONS: usize = 256;
/// Of the first partition's six fetches, those that may take a change to the others.
pub const PARTITIONS_IN_FLIGHT: usize = 5;
/// How long a change waits to have reached every partition, before it is answered with a 503.
pub const SPREADING_MS: i64 = 20 * SECOND_MS;

// Waiters

/// Paths in one waiter's `match`.
pub const MATCH_PATHS: usize = 5;
/// A value in `match`: far past any id, and small enough that a page of waiters fits in memory.
pub const MATCH_VALUE_BYTES: usize = 4 * KIB;
/// Tags on one waiter.
pub const TAGS: usize = 10;
/// Targets of one waiter. Each is a callback to queue when it settles.
pub const TARGETS: usize = 10;
/// A target's URL, or an id that goes into one.
pub const TARGET_FIELD_BYTES: usize = 2 * KIB;
/// A waiter's `context`, which is echoed for each of a batch's waiters.
pub const CONTEXT_BYTES: usize = 4 * KIB;
/// A waiter's idempotency key.
pub const IDEMPOTENCY_KEY_CHARS: usize = 2_048;
/// How long a waiter waits, unless it says.
pub const TIMEOUT_DEFAULT_MS: i64 = DAY_MS;
/// The longest that a waiter can wait.
pub const TIMEOUT_MAX_MS: i64 = 90 * DAY_MS;
/// The longest lookback, and the greatest age of the delivery that `after` names.
pub const LOOKBACK_MS: i64 = DAY_MS;
/// Shapes for which arrivals store lookback keys. Each costs a delivery two rows written.
pub const LOOKBACK_SHAPES: usize = 16;
/// A shape stays indexed this long after its last lookback: over a weekend.
pub const LOOKBACK_SHAPE_IDLE_MS: i64 = 4 * DAY_MS;
/// What a create reads for its own lookback: about 100 small events, so that ten at once are quick.
pub const LOOKBACK_CREATE_BYTES: usize = MIB;
/// What one run of the alarm reads for the lookbacks that need more.
pub const LOOKBACK_SLICE_BYTES: usize = 4 * MIB;
/// Lookbacks that the alarm works on at once. More wait their turn.
pub const LOOKBACK_SEARCHES: usize = 256;
/// The longest that a lookback's window is held still, through its client's retries.
pub const LOOKBACK_SEARCH_MS: i64 = HOUR_MS;
/// Dry runs of a rematch whose findings one endpoint keeps between their slices.
pub const REMATCH_PREVIEWS: usize = 16;
/// Events in one stream. Its lookback takes them, and its removal deletes them, in one turn.
pub const STREAM_EVENTS: i64 = 1_000;
/// The stored events that a stream can begin with, in one turn: the largest, or all at 16 KiB each.
pub const STREAM_LOOKBACK_BYTES: usize = 16 * MIB;
/// A page of a stream's events, unless its first is larger.
pub const STREAM_PAGE_BYTES: usize = 4 * MIB;
/// The nearest deliveries that an explanation shows.
pub const EXPLAIN_DELIVERIES: usize = 5;

// Approvals. All of one's text is in its waiter's row, and in every list that shows it.

/// An approval's title.
pub const TITLE_CHARS: usize = 200;
/// An approval's description.
pub const DESCRIPTION_CHARS: usize = 4_000;
/// Choices in one approval.
pub const CHOICES: usize = 20;
/// One of those choices.
pub const CHOICE_CHARS: usize = 100;
/// A person's comment.
pub const COMMENT_CHARS: usize = 2_000;
/// A posted form: well past the longest comment, so that one that is too long can be handed back.
pub const APPROVAL_FORM_BYTES: usize = 64 * KIB;

// Groups

/// Members of one group. Ending it takes one pass over them, in one transaction.
pub const GROUP_MEMBERS: usize = 1_000;
/// Live groups that one waiter is in. Each is a report to queue when it settles.
pub const GROUPS_PER_MEMBER: usize = 100;
/// Endpoints that one request asks about members: 1,000 subrequests, even if each takes three tries.
pub const MEMBER_ENDPOINTS: usize = 300;
/// The least time for which members are kept once their group's result has been handed over.
pub const MEMBERS_GRACE_MS: i64 = 10 * MINUTE_MS;
/// How long a waiter is kept for a group that has asked about it, and has yet to join it.
pub const JOINING_MS: i64 = 10 * MINUTE_MS;
/// Of an endpoint's six fetches, those that notices to other endpoints may take.
pub const NOTICES_IN_FLIGHT: usize = 3;

// Work inside an object

/// How long background work rests after it fails. The alarm stays armed throughout.
pub const FAILURE_PAUSE_MS: i64 = 5 * SECOND_MS;
/// Rows that one query brings into memory, and that one slice of background work changes.
pub const SLICE_ROWS: usize = 500;
/// Waiters that one slice ends. Each is a row and its indexes to rewrite, and callbacks to queue.
pub const ENDING_WAITERS: usize = 125;
/// Rows that one list or search passes over, whether or not it finds what it wants.
pub const SCAN_ROWS: usize = 5_000;
/// The work in one slice of a scan by content, as the time that it is reckoned to take.
pub const SCAN_SLICE_NS: usize = 40_000_000;
/// Entries of an index that are read whole: as many as an endpoint has live waiters by default.
pub const INDEX_ROWS: usize = 10_000;
/// Slices of long work that one request asks for. The object serves others between them.
pub const SLICES_PER_REQUEST: usize = 20;
/// The pause between a request's slices. Without a timer, a runtime that has the edge and the object
/// on one thread goes straight from each to the next, and never looks for new requests.
pub const BETWEEN_SLICES_MS: i64 = 1;
/// The work in one slice of ingest, as the time that it is reckoned to take.
pub const INGEST_SLICE_NS: i64 = 25_000_000;
/// Divides a new request's first slice while others take turns: still ample for a plain delivery.
pub const BUSY_INGEST_DIVISOR: i64 = 8;
/// Messages that one endpoint holds while it takes them in slices. Past it, more of them get 429.
pub const SLICED_REQUESTS_BYTES: usize = 32 * MIB;
/// A message so large that even reading it waits for a turn, while others are taking turns.
pub const LARGE_MESSAGE_BYTES: usize = 512 * KIB;
/// An event is stored in pieces of this size, since a row holds 2 MB.
pub const CHUNK_BYTES: usize = MIB;
/// Records that one slice of the evictor looks at, and the bytes that it removes, past the first.
pub const EVICTION_RECORDS: usize = 250;
/// See [`EVICTION_RECORDS`].
pub const EVICTION_BYTES: usize = 16 * MIB;
/// Past this share of the storage limit room is short, and history goes early.
pub const SHORT_PERCENT: i64 = 70;
/// It goes until no more than this share is in use.
pub const RELIEVED_PERCENT: i64 = 68;
/// Past this share, so do deliveries that only a subscriber's failed callback needs.
pub const VERY_SHORT_PERCENT: i64 = 75;
/// The share that old keys may have while room is short. The rest is for waits and recent history.
pub const OLD_KEYS_PERCENT: i64 = 50;
/// Within their share, old keys go only past this, and when nothing else can.
pub const OLD_KEYS_LAST_PERCENT: i64 = 85;
/// What an old key takes up, with its index entry.
pub const OLD_KEY_BYTES: i64 = 90;
/// The share that lookback keys may have, once their deliveries are gone, while room is short.
pub const LOOKBACK_KEYS_PERCENT: i64 = 5;
/// What a lookback key takes up.
pub const LOOKBACK_KEY_BYTES: i64 = 50;
/// Past this share only deliveries that resume a waiter are taken, so that waits can still end.
pub const FULL_PERCENT: i64 = 90;
/// The free plan's limit for an object is "1 GB", which may be either of these.
pub const FREE_PLAN_BYTES: std::ops::RangeInclusive<i64> = 1_000_000_000..=1 << 30;
/// How far ahead of its size a database tries the plan's limit.
pub const SIZE_TRIAL_BYTES: i64 = 16 * MIB as i64;
/// The most waiter quota that an endpoint is granted ahead of need.
pub const QUOTA_BLOCK: i64 = 1_000;

// The edge

/// The least time between two refreshes of a verifier: all that a flood of forgeries costs.
pub const VERIFIER_REFRESH_MS: i64 = SECOND_MS;
/// Bodies that one isolate is reading, verifying or sending on, besides those of one request.
pub const HELD_BODY_BYTES: usize = 20 * MIB;
/// What small requests may hold on top of that, so that large ones never hold them up.
pub const SMALL_BODIES_BYTES: usize = 8 * MIB;
/// The most that a small request holds: its body, and the copies that go to its object.
pub const SMALL_BODY_BYTES: usize = 256 * KIB;
/// A body is read and counted in pieces of this size. Most webhooks fit in one.
pub const BODY_PIECE_BYTES: usize = 64 * KIB;
/// How long a body has to arrive. Providers give up on an answer sooner.
pub const UPLOAD_MS: i64 = 30 * SECOND_MS;
/// A request that has not run for this long is taken for dead. None waits longer than a long poll.
pub const DEAD_REQUEST_MS: i64 = LONG_POLL_MS + 30 * SECOND_MS;
/// The most requests that share a call to an object.
pub const RIDERS: usize = 64;
/// The largest message that shares a call. A larger one gains little, and would hold up the others.
pub const RIDER_MESSAGE_BYTES: usize = 32 * KIB;
/// What the requests that are sharing calls may hold in one isolate. Past it, each goes alone.
pub const RIDERS_BYTES: usize = 8 * MIB;
/// The longest that a request waits for an earlier call to end, so that it can share the next.
pub const RIDER_WAIT_MS: i64 = 25;
/// How long a request waits for the one that carries its message, before it sends that itself.
pub const CARRIER_PATIENCE_MS: i64 = 3 * SECOND_MS;
/// How long the platform lets a request go on once its caller has hung up.
pub const CARRIER_LIFE_MS: i64 = 30 * SECOND_MS;
/// Large messages that the objects in one isolate read at once. Any number of edges can send them.
pub const HELD_MESSAGE_BYTES: usize = 8 * MIB;
/// Verifiers kept by one isolate.
pub const VERIFIERS: usize = 1_000;
/// A provider's published keys are trusted this long, so that a withdrawn one stops verifying.
pub const KEY_SET_FRESH_MS: i64 = HOUR_MS;
/// While the provider cannot be reached, keys up to this old still serve.
pub const KEY_SET_STALE_MS: i64 = DAY_MS;
/// A provider's published keys, as they are fetched.
pub const KEY_SET_BYTES: usize = 64 * KIB;

// Callbacks

/// Cloudflare lets an invocation have six fetches awaiting headers, and queues the rest.
pub const FETCHES_IN_FLIGHT: usize = 6;
/// Callbacks queued behind each of a sender's fetches: 48 in all, of the free plan's 50.
pub const JOBS_PER_SLOT: usize = 8;
/// How long a callback may be queued behind others at a quick destination, so that they share a sender.
pub const QUEUED_JOBS_MS: i64 = 40;
/// How long a sender keeps an outcome back, for others of its batch to go with it.
pub const OUTCOMES_GATHER_MS: i64 = 10;
/// What the free plan allows one invocation of a sender. Following a redirect takes one more.
pub const FETCHES_PER_BATCH: usize = 50;
/// Calls to senders before an endpoint yields to its alarm, of the 1,000 that are allowed.
pub const SEND_BATCHES_PER_INVOCATION: usize = 500;
/// Once it has read this many callbacks or waiters for senders, an endpoint lets other work in.
pub const SEND_TURN_RECORDS: usize = 48;
/// What is handed to a sender at once, past its first callback.
pub const SEND_BATCH_BYTES: usize = 4 * MIB;
/// Bodies on their way from one endpoint to one destination. Senders can share an isolate.
pub const DESTINATION_BYTES: usize = 24 * MIB;
/// The same over all destinations. Its second half goes in small shares, and past it only
/// callbacks with small events go.
pub const ALL_DESTINATIONS_BYTES: usize = 2 * DESTINATION_BYTES;
/// The largest event that still goes then.
pub const SMALL_EVENT_BYTES: usize = 64 * KIB;
/// Waiters in one callback to an orchestrator that takes batches.
pub const BATCH_WAITERS: usize = 500;
/// How long a target has to answer.
pub const ATTEMPT_MS: i64 = 10 * SECOND_MS;
/// A sender starts nothing later than this, so that every attempt ends inside its lease.
pub const SEND_BATCH_START_MS: i64 = 5 * SECOND_MS;
/// An attempt that a crash cut off is repeated when its lease ends.
pub const CALLBACK_LEASE_MS: i64 = 20 * SECOND_MS;
/// How long a callback is retried before it counts as failed.
pub const RETRY_WINDOW_MS: i64 = 3 * DAY_MS;
/// The bounds by which callbacks' times are counted. Counts are stored by their place in this list.
pub const LATENCY_BOUNDS_MS: [i64; 9] =
    [100, 250, 500, SECOND_MS, 2_500, 10 * SECOND_MS, MINUTE_MS, 5 * MINUTE_MS, HOUR_MS];

// WebSockets

/// Connections that one object holds. Each call looks through them for the least busy.
pub const CONNECTIONS: usize = 250;
/// How often a client says that it is alive: well inside the minute after which proxies cut a
/// silent connection.
pub const PING_MS: i64 = 20 * SECOND_MS;
/// A client that has missed three pings is taken for gone.
pub const SILENT_MS: i64 = 3 * PING_MS;
/// A body goes in messages of this size. Cloudflare's limit on one that it receives has been as low
/// as 1 MiB, which is also the default of Python's client.
pub const FRAME_BYTES: usize = 256 * KIB;
/// A message from a client: far more than any answer needs.
pub const CLIENT_MESSAGE_CHARS: u32 = 16 * 1_024;
/// What a listener has, past an attempt's own time, to carry the call and its answer.
pub const LISTENER_GRACE_MS: i64 = 2 * SECOND_MS;

// Alerts

/// The least time between two alerts that one endpoint fires of one kind.
pub const ALERT_GAP_MS: i64 = HOUR_MS;
/// How long an endpoint that refuses has to accept something, so that junk among real traffic alerts
/// nobody. The alert must have gone within 30 s.
pub const REFUSING_MS: i64 = 15 * SECOND_MS;
/// Past this share of an endpoint's waiter limit, its operator is warned.
pub const CROWDED_PERCENT: i64 = 90;
/// How long a callback fails before that is more than its receiver's restart.
pub const FAILING_MS: i64 = 30 * SECOND_MS;
