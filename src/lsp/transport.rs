//! JSON-RPC messages over standard input and output.
//!
//! `lsp_server`'s reader stops at the first message that it cannot decode. This one reports the fault and goes on.

use lsp_server::ErrorCode;
use serde_json::{Value, json};
use std::io::{self, BufRead, Read, Write};

/// No source file needs more, even with every byte escaped.
const LARGEST_MESSAGE: u64 = 6 * crate::source::LARGEST_FILE as u64;

/// An error code of the protocol, and its message.
pub type Refusal = (ErrorCode, String);

pub enum Incoming {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    Response,
    /// `id` is null unless the message had a usable one.
    Malformed {
        id: Value,
        refusal: Refusal,
    },
}

/// The next message, or nothing once the input has ended.
pub fn read(input: &mut impl BufRead) -> Option<Incoming> {
    let unparsed = |why| Incoming::Malformed { id: Value::Null, refusal: (ErrorCode::ParseError, why) };
    let Some(length) = read_headers(input)? else {
        return Some(unparsed("the message has no valid Content-Length".to_owned()));
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok().filter(|&count| count as u64 == length)?;
    replace_lone_surrogates(&mut body);
    Some(match serde_json::from_str(&String::from_utf8_lossy(&body)) {
        Ok(message) => classify(message),
        Err(error) => unparsed(format!("the message is not JSON: {error}")),
    })
}

/// Reads up to a blank line, and gives the length of the body if the headers state one.
fn read_headers(input: &mut impl BufRead) -> Option<Option<u64>> {
    let (mut length, mut has_begun) = (None, false);
    for line in input.split(b'\n') {
        let line = String::from_utf8_lossy(&line.ok()?).to_ascii_lowercase();
        if line.trim().is_empty() {
            if has_begun {
                return Some(length);
            }
            continue;
        }
        has_begun = true;
        // After a wrong length, the rest of that body comes first on this line.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok().filter(|&length| length <= LARGEST_MESSAGE);
        }
    }
    None
}

/// An editor's text may hold half of a surrogate pair, which no Rust string can. U+FFFD is as wide, so columns stay
/// right.
fn replace_lone_surrogates(json: &mut [u8]) {
    const ESCAPE: &[u8] = br"\ufffd";
    let unit_at = |json: &[u8], at: usize| {
        let digits = json.get(at..at + ESCAPE.len())?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < json.len() {
        at += match unit_at(json, at) {
            Some(0xd800..=0xdbff) if matches!(unit_at(json, at + ESCAPE.len()), Some(0xdc00..=0xdfff)) => {
                2 * ESCAPE.len()
            }
            Some(0xd800..=0xdfff) => {
                json[at..at + ESCAPE.len()].copy_from_slice(ESCAPE);
                ESCAPE.len()
            }
            _ if json[at] == b'\\' => 2,
            _ => 1,
        };
    }
}

fn classify(message: Value) -> Incoming {
    let invalid = |id, why: &str| Incoming::Malformed { id, refusal: (ErrorCode::InvalidRequest, why.to_owned()) };
    let Value::Object(mut members) = message else { return invalid(Value::Null, "a message must be an object") };
    let params = members.remove("params").unwrap_or_default();
    match (members.remove("id"), members.remove("method")) {
        (_, None) if members.contains_key("result") || members.contains_key("error") => Incoming::Response,
        (None, Some(Value::String(method))) => Incoming::Notification { method, params },
        (Some(id), _) if !id.is_number() && !id.is_string() => invalid(Value::Null, "an id is a number or a string"),
        (Some(id), Some(Value::String(method))) => Incoming::Request { id, method, params },
        (id, _) => invalid(id.unwrap_or_default(), "the message names no method"),
    }
}

pub fn respond(id: Value, outcome: Result<Value, Refusal>) -> io::Result<()> {
    write(&match outcome {
        Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
        Err((code, why)) => json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code as i32, "message": why } }),
    })
}

pub fn notify(method: &str, params: Value) -> io::Result<()> {
    write(&json!({ "jsonrpc": "2.0", "method": method, "params": params }))
}

fn write(message: &Value) -> io::Result<()> {
    let (body, mut output) = (message.to_string(), io::stdout().lock());
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
