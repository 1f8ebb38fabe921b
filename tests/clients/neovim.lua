-- `git seance lsp` in headless Neovim, set up by the very lines that docs/recipes.md gives.
-- Run as `nvim --clean -l`, at the top of the checkout, with HOME in an empty folder.
-- selene: allow(undefined_variable)
local vim = vim

local REASON = "Under load the gateway drops up to six calls in a row, so three retries lost orders."
local PATIENCE = 120000
local home = vim.uv.fs_realpath(vim.env.HOME)

local recipes = table.concat(vim.fn.readfile("docs/recipes.md"), "\n")
vim.cmd("filetype on")
local status
vim.lsp.config("git_seance", {
  on_exit = function(code)
    status = code
  end,
})
assert(load(recipes:match("```lua\n(.-)```")))()

local function git(repo, ...)
  local done = vim.system({ "git", ... }, { cwd = repo }):wait()
  assert(done.code == 0, done.stderr)
  return vim.trim(done.stdout)
end

local function commit(repo, file, lines, message)
  vim.fn.writefile(lines, repo .. "/" .. file)
  git(repo, "add", "--all")
  git(repo, "commit", "--message", message)
  return git(repo, "rev-parse", "HEAD")
end

-- The second line of its file has a reason.
local function shop(name, file, ending)
  local repo = home .. "/" .. name
  vim.fn.mkdir(repo, "p")
  git(repo, "init")
  git(repo, "remote", "add", "origin", "git@example.invalid:shop/pay.git")
  local function lines(retries)
    return vim.tbl_map(function(line)
      return line .. (ending or "")
    end, { "import os", 'LIMITS = {"😀": 0, "retries": ' .. retries .. "}", "", "print(os.name)" })
  end
  commit(repo, file, lines(3), "Take payments")
  local raised = commit(repo, file, lines(7), "Raise the retry count (#88)\n\n" .. REASON)
  return repo, raised
end

local function await(what, condition)
  assert(vim.wait(PATIENCE, condition, 20), "gave up waiting for " .. what)
end

local function client()
  return vim.lsp.get_clients({ bufnr = 0, name = "git_seance" })[1]
end

local function edit(path)
  vim.cmd.edit(vim.fn.fnameescape(path))
  await("the server", client)
end

local function place(line)
  return { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = line - 1, character = 0 } }
end

local function hover(line)
  -- Neovim first sends a buffer's pending edits only when given its real number, not 0.
  local buffer = vim.api.nvim_get_current_buf()
  local reply = assert(client():request_sync("textDocument/hover", place(line), PATIENCE, buffer))
  assert(not reply.err, vim.inspect(reply.err))
  return reply.result and reply.result ~= vim.NIL and reply.result.contents.value or nil
end

local function is_quiet(...)
  for _, line in ipairs({ ... }) do
    local text = hover(line)
    assert(not text, text)
  end
end

local function holds(text, part)
  assert(text and text:find(part, 1, true), ("'%s' is not in: %s"):format(part, text))
end

local function hints(count)
  await(count .. " hints", function()
    return #vim.diagnostic.get(0) == count
  end)
  return vim.diagnostic.get(0)
end

local tests = {}
local function test(name, body)
  table.insert(tests, { name, body })
end

test("a hover has the reason and links, follows unsaved lines, and is quiet elsewhere", function()
  local repo, raised = shop("one", "pay.py")
  edit(repo .. "/pay.py")
  holds(hover(2), '✓ "' .. REASON)
  holds(hover(2), "(<https://example.invalid/shop/pay/commit/" .. raised .. ">)")
  holds(hover(2), "(<https://example.invalid/shop/pay/issues/88>)")
  is_quiet(1, 3, 4, 99)
  vim.api.nvim_buf_set_lines(0, 0, 0, true, { "import sys" })
  holds(hover(3), REASON)
  is_quiet(1, 2)
end)

test("altering or deleting the line raises a hint, in UTF-16 and CRLF, until it is committed", function()
  local repo = shop("two 파", "주문 #1.py", "\r")
  edit(repo .. "/주문 #1.py")
  assert(vim.bo.fileformat == "dos", vim.bo.fileformat)
  holds(hover(2), REASON)
  local line = vim.fn.getline(2)
  vim.api.nvim_buf_set_text(0, 1, #line - 2, 1, #line - 1, { "2" })
  local hint = hints(1)[1]
  holds(hint.message, REASON)
  assert(hint.severity == vim.diagnostic.severity.HINT, hint.severity)
  assert(hint.lnum == 1 and hint.col == 0 and hint.end_col == #line, vim.inspect(hint))
  vim.api.nvim_buf_set_text(0, 1, #line - 2, 1, #line - 1, { "7" })
  hints(0)
  vim.api.nvim_buf_set_lines(0, 1, 2, true, {})
  holds(hints(1)[1].message, "removed here")
  vim.cmd("silent write")
  git(repo, "commit", "--all", "--message", "Drop the limits")
  hints(0)
end)

test("a file that was renamed and staged keeps its hints", function()
  local repo = shop("renamed", "pay.py")
  git(repo, "mv", "pay.py", "billing.py")
  edit(repo .. "/billing.py")
  vim.api.nvim_buf_set_lines(0, 1, 2, true, {})
  holds(hints(1)[1].message, REASON)
end)

test("a commit or a note changes the answer to the same hover", function()
  local repo = shop("three", "pay.py")
  edit(repo .. "/pay.py")
  holds(hover(2), REASON)
  git(
    repo,
    "commit",
    "--amend",
    "--message",
    "Raise the retry count\n\nThe bank needs seven retries, because it times out six times."
  )
  holds(hover(2), "The bank needs seven")
  git(repo, "pamyo", "pay.py:2", "--note", "Agreed with the bank <b>in writing</b>.")
  holds(hover(2), "the bank &lt;b&gt;in writing")
end)

test("each file is read in its own repository, and one in none stays quiet", function()
  local repo = shop("four", "pay.py")
  edit(repo .. "/pay.py")
  local shared = client().id
  vim.lsp.buf.add_workspace_folder(home .. "/one")
  vim.fn.writefile({ "LIMIT = 7" }, repo .. "/untracked.py")
  vim.fn.writefile({ "LIMIT = 7" }, home .. "/loose.py")
  for _, path in ipairs({ repo .. "/untracked.py", repo .. "/new/unsaved.py", home .. "/loose.py" }) do
    edit(path)
    vim.api.nvim_buf_set_lines(0, 0, -1, true, { "LIMIT = 8" })
    assert(client().id == shared, "a second server")
    is_quiet(1)
  end
  edit(shop("five", "pay.py") .. "/pay.py")
  assert(client().id == shared, "a second server")
  holds(hover(2), REASON)
end)

test("of a burst of hovers each gets a reply, and the last its answer", function()
  edit(shop("six", "pay.py") .. "/pay.py")
  local last, server = nil, client()
  for nth = 1, 50 do
    server:request("textDocument/hover", place(nth == 50 and 2 or 4), function(_, result)
      last = nth == 50 and result or last
    end, 0)
  end
  await("the replies", function()
    return last
      and vim.iter(vim.tbl_values(server.requests)):all(function(request)
        return request.type ~= "pending"
      end)
  end)
  holds(last.contents.value, REASON)
end)

test("the code action opens the saved line in a console that answers", function()
  local repo = shop("seven", "pay.py")
  edit(repo .. "/pay.py")
  vim.api.nvim_buf_set_lines(0, 0, 0, true, { "import sys" })
  vim.api.nvim_win_set_cursor(0, { 3, 0 })
  local opened
  vim.ui.open = function(address)
    opened = address
    return {
      wait = function()
        return { code = 0 }
      end,
    }
  end
  vim.lsp.buf.code_action({ apply = true })
  await("the browser", function()
    return opened
  end)
  local site, fragment = opened:match("^(http://127.0.0.1:%d+/)%?ticket=%x+#(.*)")
  assert(vim.uri_decode(fragment) == "/why?repo=" .. repo .. "&path=pay.py&line=2", opened)
  holds(vim.system({ "curl", "--silent", "--noproxy", "*", site }):wait().stdout, "<html")
end)

test("a long history is indexed in the background", function()
  local repo = shop("long", "pay.py")
  local head = "commit " .. git(repo, "symbolic-ref", "HEAD") .. "\ncommitter S <s@example.invalid> 1 +0000\ndata 0\n"
  local stream = head .. "from " .. git(repo, "rev-parse", "HEAD") .. "\n" .. head:rep(2000)
  assert(vim.system({ "git", "fast-import" }, { cwd = repo, stdin = stream }):wait().code == 0, "no import")
  edit(repo .. "/pay.py")
  holds(hover(2), REASON)
  await("the index", function()
    return vim.fn.glob(home .. "/.cache/git-seance/index/*/*/seal.json") ~= ""
  end)
  holds(hover(2), REASON)
end)

test("the server leaves when it is asked to", function()
  client():stop()
  await("its exit", function()
    return status
  end)
  assert(status == 0, status)
end)

local failures = 0
for _, each in ipairs(tests) do
  local passed, why = xpcall(each[2], debug.traceback)
  io.write(passed and "ok   " or "FAIL ", each[1], passed and "" or "\n     " .. tostring(why), "\n")
  failures = failures + (passed and 0 or 1)
end
vim.cmd("cquit " .. failures)
