<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="lockstep" tests="4" failures="1" errors="0" time="56.114">
  <testsuite name="task/passing" tests="2" failures="0" errors="0" time="28.031">
    <properties>
      <property name="lockstep.version" value="1"></property>
    </properties>
    <testcase name="task/passing seed 1" classname="task" time="28.031">
      <system-out>verdict: passed&#xA;trace: 3d0bcfab26c93c01&#xA;await done: 3.02s&#xA;Why did done take 3.02s?&#xA;job-controller&#39;s create of pods task- failed once, at 4ms. Its next write came 1.00s later and worked, at 1.01s. Behind it: the fault &#34;refused&#34; (error from 0s, never healed). The answer: 500 Internal error occurred: injected by fault &#34;refused&#34;&#xA;The longest silence was 1.00s, from 6ms until job-controller&#39;s create of pods task-zxkv7.&#xA;Simulated time is timers, back-offs and modelled network latency; it holds no CPU time.</system-out>
    </testcase>
    <testcase name="task/passing budget for max of done" classname="task" time="0.000"></testcase>
  </testsuite>
  <testsuite name="task/failing" tests="2" failures="1" errors="0" time="28.083">
    <properties>
      <property name="lockstep.version" value="1"></property>
    </properties>
    <testcase name="task/failing seed 1" classname="task" time="28.083">
      <failure type="failed" message="the check is not true">verdict: failed&#xA;trace: b5529d55ca313862&#xA;at: twice (task.yaml:11)&#xA;problem: the check is not true&#xA;expected: job/task: {&#34;status&#34;:{&#34;succeeded&#34;:2}}&#xA;found: job/task: status.succeeded is 1&#xA;replay: lockstep run task.yaml --variant failing --seed 1&#xA;await done: 3.02s&#xA;Why did done take 3.02s?&#xA;job-controller&#39;s create of pods task- failed once, at 4ms. Its next write came 1.00s later and worked, at 1.01s. Behind it: the fault &#34;refused&#34; (error from 0s, never healed). The answer: 500 Internal error occurred: injected by fault &#34;refused&#34;&#xA;The longest silence was 1.00s, from 6ms until job-controller&#39;s create of pods task-zxkv7.&#xA;Why did twice fail?&#xA;job-controller&#39;s create of pods task- failed once, at 4ms. Its next write came 1.00s later and worked, at 1.01s. Behind it: the fault &#34;refused&#34; (error from 0s, never healed). The answer: 500 Internal error occurred: injected by fault &#34;refused&#34;&#xA;Simulated time is timers, back-offs and modelled network latency; it holds no CPU time.</failure>
    </testcase>
    <testcase name="task/failing budget for max of done" classname="task" time="0.000"></testcase>
  </testsuite>
</testsuites>
