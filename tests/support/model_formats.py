"""The three wire formats, as the scripted model server reads and writes them.

A reader gives the system text, the other messages in the shape of Chat Completions, and each tool's schema.
A writer gives the frames that carry a reply's content, then the frames that end it.
"""

import json


def frame(event):
    if isinstance(event, bytes):
        return event
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def split(text, count):
    count = min(count, len(text))
    return [text[len(text) * i // count : len(text) * (i + 1) // count] for i in range(count)]


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or [])


def chat_call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def read_chat(body):
    system = "".join(text_of(m["content"]) for m in body["messages"] if m["role"] == "system")
    tools = {t["function"]["name"]: t["function"]["parameters"] for t in body.get("tools", [])}
    return system, [m for m in body["messages"] if m["role"] != "system"], tools


def write_chat(reply, ids, tokens):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": [choice]}

    content = [chunk({"reasoning_content": piece}) for piece in split(reply.reasoning, 2)]
    content += [chunk({"content": piece}) for piece in split(reply.text, reply.pieces)]
    for index, (name, arguments) in enumerate(reply.calls):
        content.append(chunk({"tool_calls": [{"index": index, **chat_call(ids[index], name, "")}]}))
        for piece in split(arguments, reply.pieces):
            content.append(chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}))
    end = [chunk({}, "length" if reply.too_long else "tool_calls" if reply.calls else "stop")]
    if tokens:
        usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
        end.append({"choices": [], "usage": {**usage, "prompt_tokens_details": {"cached_tokens": tokens[2]}}})
    return content, [*end, "[DONE]"]


def read_responses(body):
    messages = []
    for item in body["input"]:
        if item.get("type") == "function_call":
            made = chat_call(item["call_id"], item["name"], item["arguments"])
            messages.append({"role": "assistant", "content": "", "tool_calls": [made]})
        elif item.get("type") == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
        elif "role" in item:
            messages.append({"role": item["role"], "content": text_of(item.get("content"))})
    tools = {}
    for tool in body.get("tools", []):
        # A function in a namespace is named NAMESPACE/NAME.
        tools |= {f"{tool['name']}/{each['name']}": each.get("parameters") for each in tool.get("tools", [])}
        if "parameters" in tool:
            tools[tool["name"]] = tool["parameters"]
    return body.get("instructions", ""), messages, tools


def write_responses(reply, ids, tokens):
    content, output = [], []

    def add(item, whole, delta_type="", text=""):
        at = {"output_index": len(output)}
        output.append(item | whole)
        content.append({"type": "response.output_item.added", "item": item, **at})
        content.extend({"type": delta_type, "delta": piece, **at} for piece in split(text, reply.pieces))
        content.append({"type": "response.output_item.done", "item": item | whole, **at})

    if reply.reasoning:
        add({"type": "reasoning", "id": "rs_1", "summary": []}, {"encrypted_content": reply.reasoning})
    if reply.text:
        item = {"type": "message", "id": "msg_1", "role": "assistant", "content": []}
        whole = {"content": [{"type": "output_text", "text": reply.text, "annotations": []}]}
        add(item, whole, "response.output_text.delta", reply.text)
    for call_id, (name, arguments) in zip(ids, reply.calls, strict=True):
        item = {"type": "function_call", "id": "fc_1", "call_id": call_id, "name": name, "arguments": ""}
        if "/" in name:
            item["namespace"], item["name"] = name.split("/")
        add(item, {"arguments": arguments}, "response.function_call_arguments.delta", arguments)
    response = {"id": "resp_1", "status": "incomplete" if reply.too_long else "completed", "output": output}
    if reply.too_long:
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    if tokens:
        cached = {"input_tokens_details": {"cached_tokens": tokens[2]}}
        response["usage"] = {"input_tokens": tokens[0], "output_tokens": tokens[1], **cached}
        response["usage"]["total_tokens"] = tokens[0] + tokens[1]
    return content, [{"type": f"response.{response['status']}", "response": response}]


def read_messages(body):
    messages = []
    for message in body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                made = chat_call(block["id"], block["name"], json.dumps(block["input"]))
                messages.append({"role": "assistant", "content": "", "tool_calls": [made]})
            elif block["type"] == "tool_result":
                result = text_of(block.get("content"))
                messages.append({"role": "tool", "tool_call_id": block["tool_use_id"], "content": result})
            elif block["type"] == "text":
                messages.append({"role": message["role"], "content": block["text"]})
    tools = {t["name"]: t["input_schema"] for t in body.get("tools", [])}
    return text_of(body.get("system")), messages, tools


def write_messages(reply, ids, tokens):
    blocks = []
    if reply.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in split(reply.reasoning, 2)]
        deltas.append({"type": "signature_delta", "signature": "signed"})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if reply.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in split(reply.text, reply.pieces)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for call_id, (name, arguments) in zip(ids, reply.calls, strict=True):
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in split(arguments, reply.pieces)]
        blocks.append(({"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas))
    first, last = {}, {}
    if tokens:
        first = {"input_tokens": tokens[0] - tokens[2], "cache_read_input_tokens": tokens[2]}
        last = {"output_tokens": tokens[1]}
    content = [{"type": "message_start", "message": {"role": "assistant", "content": [], "usage": first}}]
    for index, (block, deltas) in enumerate(blocks):
        content.append({"type": "content_block_start", "index": index, "content_block": block})
        content += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        content.append({"type": "content_block_stop", "index": index})
    reason = "max_tokens" if reply.too_long else "tool_use" if reply.calls else "end_turn"
    ending = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": last}
    return content, [ending, {"type": "message_stop"}]


FORMATS = {
    "completions": (read_chat, write_chat),
    "responses": (read_responses, write_responses),
    "messages": (read_messages, write_messages),
}
