-- Argo CD's health check for a StreamJob. It needs none of Lua's libraries.
local status = obj.status
if status == nil or status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for the operator to see this spec" }
end

local conditions = {}
for _, condition in ipairs(status.conditions) do
  conditions[condition.type] = condition
end

local health = "Progressing"
if conditions.Stalled.status == "True" then
  health = "Degraded"
elseif conditions.Ready.status == "True" then
  health = "Healthy"
elseif status.phase == "Suspended" then
  health = "Suspended"
end
return { status = health, message = conditions.Ready.message }
