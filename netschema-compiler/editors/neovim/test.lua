-- Edits a schema in the real Neovim, set up by the manual's lines: `nvim --clean --headless -l test.lua`.
-- `netschema` must be on the PATH.

local here = vim.fs.dirname(vim.fs.abspath(arg[0]))

local function read(path)
  return table.concat(vim.fn.readfile(path), "\n")
end

local function expect(actual, expected)
  assert(vim.deep_equal(actual, expected), ("expected %s, found %s"):format(vim.inspect(expected), vim.inspect(actual)))
end

local function wait_for(what, condition)
  assert(vim.wait(30000, condition, 10), "timed out waiting for " .. what)
end

local function line(number)
  return vim.api.nvim_buf_get_lines(0, number - 1, number, true)[1]
end

local function move_to(word)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(word, "c") > 0, "the buffer lacks " .. word)
end

local function ask(method)
  local params = vim.lsp.util.make_position_params(0, "utf-16")
  local answers = assert(vim.lsp.buf_request_sync(0, method, params, 30000))
  return assert(select(2, next(answers))).result
end

local manual = read(here .. "/../../../docs/editors.md")
assert(manual:find("```lua\n" .. read(here .. "/netschema.lua") .. "\n```", 1, true), "the manual has other lines")
dofile(here .. "/netschema.lua")

-- Neovim removes its temporary folder when it exits.
local folder = vim.fn.tempname() .. " é"
vim.fn.mkdir(folder .. "/.git", "p")
vim.fn.writefile({ "flags Keys { Up, Fire }" }, folder .. "/keys.netschema")
vim.fn.writefile({
  'import "keys.netschema";',
  "/* 🦀 */ state  Unit { held: Kyes, x: f32 [range = 0..=1, step = 0.25] }",
}, folder .. "/game.netschema")
vim.cmd.edit(vim.fn.fnameescape(folder .. "/game.netschema"))
expect({ vim.bo.filetype, vim.bo.commentstring }, { "netschema", "// %s" })

wait_for("a diagnostic", function()
  return #vim.diagnostic.get(0) == 1
end)
local diagnostic = vim.diagnostic.get(0)[1]
expect({ diagnostic.code, line(2):sub(diagnostic.col + 1, diagnostic.end_col) }, { "NS102", "Kyes" })

move_to("Kyes")
vim.lsp.buf.code_action({ apply = true })
wait_for("the quick fix to clear the diagnostic", function()
  return #vim.diagnostic.get(0) == 0
end)

vim.lsp.buf.format({ timeout_ms = 30000 })
expect(line(2), "/* 🦀 */ state Unit { held: Keys, x: f32 [range = 0..=1, step = 0.25] }")

move_to("x:")
assert(ask("textDocument/hover").contents.value:find("**3 bits**, worst error **0.125**", 1, true))

move_to("Keys,")
expect(ask("textDocument/completion")[1].label, "Keys")
vim.lsp.buf.rename("Buttons")
wait_for("the renaming", function()
  return line(2):find("held: Buttons,", 1, true) ~= nil
end)

move_to("Buttons")
-- Neovim tells the server of its edit to the other buffer after a delay.
wait_for("the server to know the new name", function()
  return ask("textDocument/definition") ~= nil
end)
vim.lsp.buf.definition()
wait_for("the jump to the definition", function()
  return vim.fs.basename(vim.api.nvim_buf_get_name(0)) == "keys.netschema"
end)
expect({ line(1), vim.fn.expand("<cword>") }, { "flags Buttons { Up, Fire }", "Buttons" })
print("Neovim's checks passed\n")
