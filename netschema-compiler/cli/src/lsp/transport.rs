//! Reads and writes the protocol's messages.
//!
//! `lsp_server::Message::read` allocates whatever length a header states, and ends the session at a message that is not
//! valid. This reader bounds the length, and answers such a message with an error.

use std::io::{self, BufRead, BufReader, Read, Write};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

/// The size of one message, which leaves room for a schema file of the largest size with every byte escaped.
const MESSAGE_BYTES: u64 = 32 << 20;
/// The size of all the headers of one message.
const HEADER_BYTES: u64 = 8 << 10;

pub(super) struct Transport<R, W> {
    input: BufReader<R>,
    output: W,
}

/// What came in place of a message.
struct Refusal {
    /// Null if it is not known.
    id: Value,
    code: ErrorCode,
    reason: String,
}

impl<R: Read, W: Write> Transport<R, W> {
    pub(super) fn new(input: R, output: W) -> Self {
        Self { input: BufReader::with_capacity(64 << 10, input), output }
    }

    /// Whether the editor has sent nothing more so far.
    pub(super) fn is_idle(&self) -> bool {
        self.input.buffer().is_empty()
    }

    pub(super) fn is_closed(&mut self) -> io::Result<bool> {
        Ok(self.input.fill_buf()?.is_empty())
    }

    /// The next message, or `None` if it was answered with an error because it is not valid.
    ///
    /// # Errors
    ///
    /// If a header is not valid, since the start of the next message is then unknown.
    pub(super) fn receive(&mut self) -> io::Result<Option<Message>> {
        let length = self.headers()?;
        let mut body = self.input.by_ref().take(length);
        let message = if length > MESSAGE_BYTES {
            io::copy(&mut body, &mut io::sink())?;
            let reason = format!("the message is larger than the limit of {} MiB", MESSAGE_BYTES >> 20);
            Err(Refusal { id: Value::Null, code: ErrorCode::InvalidRequest, reason })
        } else {
            let mut bytes = Vec::new();
            body.read_to_end(&mut bytes)?;
            decode(&bytes)
        };
        if body.limit() > 0 {
            return Err(invalid("the input ends within a message".to_owned()));
        }
        message.map(Some).or_else(|refusal| self.refuse(refusal).map(|()| None))
    }

    pub(super) fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.output)
    }

    /// Reads up to the blank line, and returns the length of the body.
    fn headers(&mut self) -> io::Result<u64> {
        let mut length = None;
        for line in self.input.by_ref().take(HEADER_BYTES).lines() {
            match line?.trim_end() {
                "" => return length.ok_or_else(|| invalid("a message has no `Content-Length`".to_owned())),
                line => {
                    let malformed =
                        || invalid(format!("{:?} is not a valid header", &line[..line.floor_char_boundary(80)]));
                    let (name, value) = line.split_once(':').ok_or_else(malformed)?;
                    if name.eq_ignore_ascii_case("Content-Length") {
                        length = Some(value.trim().parse().map_err(|_| malformed())?);
                    }
                }
            }
        }
        Err(invalid(format!("a message's headers do not end within {} KiB", HEADER_BYTES >> 10)))
    }

    /// An `lsp_server::Response` cannot have the null id that JSON-RPC requires here.
    fn refuse(&mut self, Refusal { id, code, reason }: Refusal) -> io::Result<()> {
        let body =
            json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code as i32, "message": reason } }).to_string();
        write!(self.output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        self.output.flush()
    }
}

fn decode(bytes: &[u8]) -> Result<Message, Refusal> {
    let value: Value = serde_json::from_slice(bytes).map_err(|error| Refusal {
        id: Value::Null,
        code: ErrorCode::ParseError,
        reason: format!("the message is not JSON: {error}"),
    })?;
    let (id, is_object) = (value["id"].clone(), value.is_object());
    match serde_json::from_value(value) {
        // A request whose id is of the wrong type decodes as a notification, and its sender would wait for ever.
        Ok(message) if is_object && (id.is_null() || !matches!(message, Message::Notification(_))) => Ok(message),
        _ => Err(Refusal {
            id: if id.is_number() || id.is_string() { id } else { Value::Null },
            code: ErrorCode::InvalidRequest,
            reason: "the message is not a request, a response or a notification".to_owned(),
        }),
    }
}

fn invalid(reason: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}
