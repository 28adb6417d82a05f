// Blocks that fork, call, wait, fail and catch failures.

#include "blocks/groups.h"

namespace cronwright::blocks {
namespace {

using enum SettingKind;
using enum SettingShape;

class Fork : public Block {
 public:
  explicit Fork(const Settings& settings) : Block(Reach::kMessage) {
    for (const Settings& branch : settings["branches"].items()) {
      Hold(branch.steps(), Part::Role::kRemembered);
    }
  }

  io::Task<Status> Execute(Frame& frame) const override {
    io::ChildCancellation siblings(frame.cancellation);
    Status cause;
    io::TaskGroup group;
    for (const Part& branch : parts()) group.Start(RunBranch(branch, frame, siblings, cause));
    const Status first = co_await group.Join();
    co_return cause.ok() ? first : cause;
  }

 private:
  // In a run that was taken up, a branch that had been cancelled may be the first to end.
  static io::Task<Status> RunBranch(const Part& branch, Frame& frame, io::Cancellation& siblings,
                                    Status& cause) {
    Frame copy = frame;
    copy.cancellation = &siblings;
    Status status = co_await frame.run->Execute(branch, copy);
    if (!absl::IsCancelled(status)) cause.Update(status);
    if (!status.ok()) siblings.Cancel(absl::CancelledError("another branch failed"));
    if (copy.exit == Frame::Exit::kRun) frame.exit = copy.exit;
    co_return status;
  }
};

class HandleErrors : public Block {
 public:
  explicit HandleErrors(const Settings& settings)
      : name_(settings["label"] ? settings["label"].text() : "handle-errors"),
        process_(Hold(settings["process"].steps())),
        error_(Hold(settings["error"].steps(), Part::Role::kHandler)) {}

  io::Task<Status> Execute(Frame& frame) const override {
    Status status = co_await frame.run->Execute(process_, frame);
    if (status.ok() || !frame.CanCatch(error_)) co_return status;
    frame.Catch(status, name_);
    co_return co_await frame.run->Execute(error_, frame);
  }

 private:
  std::string name_;
  Part process_;
  Part error_;
};

class FlowRef : public Block {
 public:
  explicit FlowRef(const Settings& settings)
      : call_(HoldCall(settings["flow"].flow())), is_one_way_(settings["oneWay"].flag()) {}

  io::Task<Status> Execute(Frame& frame) const override {
    if (is_one_way_ && !frame.place->is_resumed()) {
      co_return co_await frame.run->CallOneWay(*call_.flow, frame);
    }
    Frame callee = frame;
    CO_RETURN_IF_ERROR(co_await frame.run->Call(call_, *call_.flow, callee));
    frame.body = std::move(callee.body);
    for (const auto& [name, value] : callee.vars.AsMap()) frame.vars.Set(name, value);
    if (callee.exit == Frame::Exit::kRun) frame.exit = callee.exit;
    co_return OkStatus();
  }

 private:
  Part call_;
  bool is_one_way_;
};

class Sleep : public Block {
 public:
  explicit Sleep(const Settings& settings)
      : Block(Reach::kMessage), duration_(settings["duration"].duration()) {}

  io::Task<Status> Execute(Frame& frame) const override {
    if (!frame.run->dry_run()) co_return co_await frame.run->Sleep(duration_, frame);
    frame.run->Log(LogKind::kPlan, "sleep for " + WriteDuration(duration_));
    co_return OkStatus();
  }

 private:
  Duration duration_;
};

class Fail : public Block {
 public:
  explicit Fail(const Settings& settings)
      : Block(Reach::kMessage), message_(settings["message"].expr()) {}

  bool fails_on_purpose() const override { return true; }

  io::Task<Status> Execute(Frame& frame) const override {
    CO_ASSIGN_OR_RETURN(const std::string text, co_await frame.run->EvaluateText(message_, frame));
    co_return Failure("{}", text);
  }

 private:
  expr::Program message_;
};

}  // namespace

void AddControlBlocks(Catalog& catalog) {
  catalog.blocks.push_back(
      {"fork",
       "Runs branches at once, each on a copy of the message, and waits for all.",
       {{.name = "branches",
         .kind = kSteps,
         .shape = kList,
         .required = true,
         .doc = "The first to fail cancels the others and fails the block."}},
       Create<Fork>});
  catalog.blocks.push_back(
      {"handle-errors",
       "Catches a failure, so that the flow goes on.",
       {{.name = "process", .kind = kSteps, .required = true, .doc = "The blocks to try."},
        {.name = "error",
         .kind = kSteps,
         .required = true,
         .doc = "Runs if one fails, with `vars.error` as `{message, flow, block}`."}},
       Create<HandleErrors>});
  catalog.blocks.push_back(
      {"flow-ref",
       "Calls another flow with a copy of the message, then takes its body and its variables.",
       {{.name = "flow", .kind = kFlow, .required = true, .doc = "The flow's name."},
        {.name = "oneWay",
         .kind = kBool,
         .doc = "Goes on at once and takes nothing. The called flow's failure is only logged."}},
       Create<FlowRef>});
  catalog.blocks.push_back(
      {"sleep",
       "Waits.",
       {{.name = "duration", .kind = kDuration, .required = true, .doc = "How long."}},
       Create<Sleep>});
  catalog.blocks.push_back(
      {"fail",
       "Fails on purpose.",
       {{.name = "message", .kind = kExpr, .required = true, .doc = "The failure's message."}},
       Create<Fail>});
}

}  // namespace cronwright::blocks
