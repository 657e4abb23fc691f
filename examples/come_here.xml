<?xml version="1.0"?>
<!-- Come to whoever calls, wait beside them, and drive home. See docs/how-to/nav2.md. -->
<root BTCPP_format="4" main_tree_to_execute="ComeHere">
  <BehaviorTree ID="ComeHere">
    <KeepRunningUntilFailure>
      <Sequence>
        <Fallback>
          <Sequence>
            <SoundTask task="approach" wait_for_call="true" stand_off_m="0.8" time_limit_s="120"/>
            <Wait wait_duration="20.0"/>
          </Sequence>
          <ForceSuccess>
            <SoundTask task="face" time_limit_s="10"/>
          </ForceSuccess>
        </Fallback>
        <NavigateToPose goal="{home}"/>
      </Sequence>
    </KeepRunningUntilFailure>
  </BehaviorTree>
  <TreeNodesModel>
    <!-- A client of the action `task`, of the type active_localization_msgs/action/Task. -->
    <Action ID="SoundTask">
      <input_port name="task" default="approach"/>
      <input_port name="source_id" default="0"/>
      <input_port name="wait_for_call" default="false"/>
      <input_port name="stand_off_m" default="0"/>
      <input_port name="speed_m_s" default="0"/>
      <input_port name="time_limit_s" default="0"/>
    </Action>
  </TreeNodesModel>
</root>
