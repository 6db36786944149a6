vim.filetype.add({ extension = { netschema = "netschema" } })
vim.lsp.config("netschema", {
  cmd = { "netschema", "lsp" },
  filetypes = { "netschema" },
  root_markers = { ".git", "Cargo.toml" },
})
vim.lsp.enable("netschema")
vim.api.nvim_create_autocmd("FileType", { pattern = "netschema", command = "setlocal commentstring=//\\ %s" })
