//! A session from `initialize` to `exit`, and which function handles each message.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};

use gen_lsp_types::{self as lsp, LspNotificationMethod as Told, LspRequestMethod as Asked, Uri};
use lsp_server::{ErrorCode, Message, Notification, Request, Response, ResponseError};
use netschema_compiler::schema::Environment;
use serde_json::{Value, json};

use super::features;
use super::transport::Transport;
use super::workspace::Workspace;

/// How a session ended.
pub(crate) enum Exit {
    AfterShutdown,
    Abrupt,
}

/// Serves one editor, until it sends `exit` or closes `input`.
pub(crate) fn serve(input: impl Read, output: impl Write, environment: Environment) -> io::Result<Exit> {
    let mut server = Server {
        transport: Transport::new(input, output),
        workspace: Workspace::new(environment),
        phase: Phase::Uninitialized,
        can_watch_files: false,
        has_stale_diagnostics: false,
        flagged: BTreeSet::new(),
    };
    loop {
        if server.transport.is_idle() {
            server.publish_diagnostics()?;
        }
        if server.transport.is_closed()? {
            break;
        }
        let Some(message) = server.transport.receive()? else { continue };
        // Edits that came faster than they could be checked are checked together.
        if !is(&message, Told::TextDocumentDidChange) {
            server.publish_diagnostics()?;
        }
        match message {
            _ if is(&message, Told::Exit) => break,
            Message::Request(request) => server.answer(request)?,
            Message::Notification(notification) if server.phase == Phase::Running => server.note(notification)?,
            Message::Notification(_) | Message::Response(_) => {}
        }
    }
    Ok(if server.phase == Phase::ShutDown { Exit::AfterShutdown } else { Exit::Abrupt })
}

fn is(message: &Message, method: Told) -> bool {
    matches!(message, Message::Notification(notification) if notification.method == method.as_str())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Uninitialized,
    Running,
    ShutDown,
}

struct Server<R, W> {
    transport: Transport<R, W>,
    workspace: Workspace,
    phase: Phase,
    can_watch_files: bool,
    has_stale_diagnostics: bool,
    /// The files for which the editor holds diagnostics.
    flagged: BTreeSet<Uri>,
}

impl<R: Read, W: Write> Server<R, W> {
    fn answer(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        let response_result = match (self.phase, Asked::from(method.as_str())) {
            (Phase::Uninitialized, Asked::Initialize) => self.initialize(params),
            (Phase::Uninitialized, _) => Err(error(ErrorCode::ServerNotInitialized, "send `initialize` first")),
            (Phase::ShutDown, _) => Err(error(ErrorCode::InvalidRequest, "the server has been shut down")),
            (Phase::Running, Asked::Initialize) => Err(error(ErrorCode::InvalidRequest, "it is already initialized")),
            (Phase::Running, Asked::Shutdown) => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (Phase::Running, method) => dispatch(&mut self.workspace, method, params),
        };
        self.transport.send(Response { id, response_result })
    }

    fn initialize(&mut self, params: Value) -> Result<Value, ResponseError> {
        let params: lsp::InitializeParams = serde_json::from_value(params).map_err(invalid_params)?;
        #[expect(deprecated, reason = "an editor without workspace folders sends only this")]
        let folders = match params.workspace_folders_initialize_params.workspace_folders {
            Some(lsp::WorkspaceFolders::WorkspaceFolderList(folders)) => folders.into_iter().map(|it| it.uri).collect(),
            _ => Vec::from_iter(params.root_uri),
        };
        self.workspace.change_folders(&folders, &[]);
        let watching = params.capabilities.workspace.and_then(|workspace| workspace.did_change_watched_files);
        self.can_watch_files = watching.and_then(|watching| watching.dynamic_registration) == Some(true);
        self.phase = Phase::Running;
        let about = json!({ "name": "netschema", "version": env!("CARGO_PKG_VERSION") });
        Ok(json!({ "capabilities": capabilities(), "serverInfo": about }))
    }

    fn note(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let workspace = &mut self.workspace;
        let noted = match Told::from(method.as_str()) {
            Told::Initialized if self.can_watch_files => return self.watch_files(),
            Told::TextDocumentDidOpen => serde_json::from_value(params).map(|params| workspace.open(params)),
            Told::TextDocumentDidChange => serde_json::from_value(params).map(|params| workspace.change(params)),
            Told::TextDocumentDidClose => serde_json::from_value(params).map(|params| workspace.close(&params)),
            Told::WorkspaceDidChangeWorkspaceFolders => {
                serde_json::from_value(params).map(|lsp::DidChangeWorkspaceFoldersParams { event }| {
                    let [added, removed] =
                        [event.added, event.removed].map(|it| Vec::from_iter(it.into_iter().map(|it| it.uri)));
                    workspace.change_folders(&added, &removed);
                })
            }
            Told::TextDocumentDidSave | Told::WorkspaceDidChangeWatchedFiles => {
                workspace.rescan();
                Ok(())
            }
            _ => return Ok(()),
        };
        self.has_stale_diagnostics = true;
        noted.or_else(|error| {
            let message = format!("`{method}` was ignored, because its parameters are not valid: {error}");
            self.notify::<lsp::LogMessageNotification>(lsp::LogMessageParams { kind: lsp::MessageType::Error, message })
        })
    }

    /// Asks to be told of schemas that change outside the editor.
    fn watch_files(&mut self) -> io::Result<()> {
        let registration = lsp::Registration {
            id: "schemas".to_owned(),
            method: Told::WorkspaceDidChangeWatchedFiles.into(),
            register_options: Some(json!({ "watchers": [{ "globPattern": "**/*.netschema" }] })),
        };
        let params = lsp::RegistrationParams { registrations: vec![registration] };
        self.transport.send(Request::new(0.into(), Asked::ClientRegisterCapability.into(), params))
    }

    fn publish_diagnostics(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.has_stale_diagnostics) {
            return Ok(());
        }
        let mut by_file = features::diagnostics(&mut self.workspace);
        for uri in std::mem::take(&mut self.flagged) {
            by_file.entry(uri).or_default();
        }
        for (uri, diagnostics) in by_file {
            if !diagnostics.is_empty() {
                self.flagged.insert(uri.clone());
            }
            let version = self.workspace.version(&uri);
            self.notify::<lsp::PublishDiagnosticsNotification>(lsp::PublishDiagnosticsParams {
                uri,
                version,
                diagnostics,
            })?;
        }
        Ok(())
    }

    fn notify<N: lsp::Notification>(&mut self, params: N::Params) -> io::Result<()> {
        self.transport.send(Notification::new(N::METHOD.into(), params))
    }
}

fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": lsp::TextDocumentSyncKind::Full, "save": true },
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": [":", "[", "<", "\"", "/", "."] },
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": [lsp::CodeActionKind::QuickFix] },
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    })
}

fn dispatch(workspace: &mut Workspace, method: Asked, params: Value) -> Result<Value, ResponseError> {
    let call = Call { workspace, params };
    match method {
        Asked::TextDocumentHover => call.to::<lsp::HoverRequest>(features::hover),
        Asked::TextDocumentCompletion => call.to::<lsp::CompletionRequest>(features::completion),
        Asked::TextDocumentDefinition => call.to::<lsp::DefinitionRequest>(features::definition),
        Asked::TextDocumentReferences => call.to::<lsp::ReferencesRequest>(features::references),
        Asked::TextDocumentPrepareRename => call.to::<lsp::PrepareRenameRequest>(features::prepare_rename),
        Asked::TextDocumentRename => {
            let params = serde_json::from_value(call.params).map_err(invalid_params)?;
            let edit = features::rename(call.workspace, params).map_err(|why| error(ErrorCode::RequestFailed, why))?;
            Ok(json!(edit))
        }
        Asked::TextDocumentDocumentSymbol => call.to::<lsp::DocumentSymbolRequest>(features::document_symbols),
        Asked::WorkspaceSymbol => call.to::<lsp::WorkspaceSymbolRequest>(features::workspace_symbols),
        Asked::TextDocumentFormatting => call.to::<lsp::DocumentFormattingRequest>(features::formatting),
        Asked::TextDocumentCodeAction => call.to::<lsp::CodeActionRequest>(features::quick_fixes),
        _ => Err(error(ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
    }
}

/// A request whose parameters are still JSON.
struct Call<'a> {
    workspace: &'a mut Workspace,
    params: Value,
}

impl Call<'_> {
    fn to<R: lsp::Request>(self, handler: fn(&mut Workspace, R::Params) -> R::Result) -> Result<Value, ResponseError> {
        let params = serde_json::from_value(self.params).map_err(invalid_params)?;
        Ok(json!(handler(self.workspace, params)))
    }
}

fn invalid_params(cause: serde_json::Error) -> ResponseError {
    error(ErrorCode::InvalidParams, format!("the parameters are not valid: {cause}"))
}

fn error(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}
